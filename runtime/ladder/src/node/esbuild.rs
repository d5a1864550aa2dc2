//! One esbuild process for many builds, through the protocol that its JavaScript API uses.
//!
//! The command line has no plugins. With one, imports resolve exactly as the frontend resolved them, and files hold the
//! text that it read, unsaved edits included.

use std::io::{BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use eutaxy_host::process::{self, Child};
use eutaxy_host::tools::Tool;
use serde_json::{Value, json};

pub struct Esbuild {
    _child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

pub trait Plugin {
    /// Each takes esbuild's request, and gives `None` to leave the matter to esbuild.
    fn resolve(&mut self, request: &Value) -> Option<Value>;
    fn load(&mut self, request: &Value) -> Option<Value>;
}

impl Esbuild {
    pub fn start(tool: &Tool) -> Result<Self> {
        let mut command = Command::new(&tool.path);
        command.arg(format!("--service={}", tool.version)).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = process::spawn(command.stderr(Stdio::null()))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("esbuild has no pipes")?;
        let mut esbuild = Self { _child: child, input, output: BufReader::new(output) };
        // It opens with its version.
        read_bytes(&mut esbuild.output).with_context(|| format!("{} did not start", tool.path.display()))?;
        Ok(esbuild)
    }

    /// Bundles the JavaScript `entry`. The answer has `errors` and `outputFiles`.
    pub fn build(&mut self, entry: &str, flags: &[String], plugin: &mut dyn Plugin) -> Result<Value> {
        let hook = json!([{ "id": 0, "filter": ".", "namespace": "" }]);
        let build = json!({
            "command": "build", "key": 0, "entries": [], "flags": flags, "write": false, "context": false,
            "stdinContents": entry, "stdinResolveDir": "/", "absWorkingDir": "/", "nodePaths": [],
            "plugins": [{ "name": "eutaxy", "onStart": false, "onEnd": false, "onResolve": hook, "onLoad": hook }],
        });
        self.send(0, &build)?;
        loop {
            let packet = read_bytes(&mut self.output).context("esbuild ended")?;
            let mut packet = &packet[..];
            let (header, message) = (read_u32(&mut packet)?, decode(&mut packet)?);
            let is_answer = header & 1 == 1;
            let reply = match message["command"].as_str() {
                _ if is_answer && message["error"].is_string() => bail!("esbuild failed: {}", message["error"]),
                _ if is_answer => return Ok(message),
                Some("on-resolve") => plugin.resolve(&message),
                Some("on-load") => plugin.load(&message),
                _ => Some(json!({ "errors": [], "warnings": [] })),
            };
            self.send(header | 1, &reply.unwrap_or_else(|| json!({})))?;
        }
    }

    fn send(&mut self, header: u32, message: &Value) -> Result<()> {
        let mut packet = header.to_le_bytes().to_vec();
        encode(message, false, &mut packet);
        let mut framed = Vec::new();
        push_bytes(&packet, &mut framed);
        self.input.write_all(&framed).context("esbuild ended")
    }
}

fn encode(value: &Value, as_bytes: bool, out: &mut Vec<u8>) {
    let mut counted = |tag: u8, count: usize| out.extend([tag].into_iter().chain((count as u32).to_le_bytes()));
    match value {
        Value::Null => out.push(0),
        Value::Bool(value) => out.extend([1, u8::from(*value)]),
        Value::Number(value) => counted(2, value.as_u64().unwrap_or(0) as usize),
        Value::String(text) => {
            out.push(if as_bytes { 4 } else { 3 });
            push_bytes(text.as_bytes(), out);
        }
        Value::Array(items) => {
            counted(5, items.len());
            items.iter().for_each(|item| encode(item, false, out));
        }
        Value::Object(fields) => {
            counted(6, fields.len());
            for (key, value) in fields {
                push_bytes(key.as_bytes(), out);
                encode(value, matches!(key.as_str(), "contents" | "stdinContents"), out);
            }
        }
    }
}

fn decode(packet: &mut &[u8]) -> Result<Value> {
    let text = |packet: &mut &[u8]| anyhow::Ok(String::from_utf8(read_bytes(packet)?)?);
    Ok(match read_array::<1>(packet)? {
        [0] => Value::Null,
        [1] => (read_array(packet)? != [0]).into(),
        [2] => read_u32(packet)?.into(),
        [3 | 4] => text(packet)?.into(),
        [5] => (0..read_u32(packet)?).map(|_| decode(packet)).collect::<Result<_>>()?,
        [6] => (0..read_u32(packet)?).map(|_| Ok((text(packet)?, decode(packet)?))).collect::<Result<_>>()?,
        _ => bail!("esbuild sent a packet that cannot be read"),
    })
}

fn push_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend(bytes);
}

fn read_bytes(from: &mut impl Read) -> Result<Vec<u8>> {
    let mut bytes = vec![0; read_u32(from)? as usize];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_u32(from: &mut impl Read) -> Result<u32> {
    read_array(from).map(u32::from_le_bytes)
}

fn read_array<const N: usize>(from: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}
