//! Local secrets: `.dev.vars`, else `.env`.
//!
//! Wrangler reads them with npm's `dotenv`, whose syntax the Rust crates do not share: they refuse
//! `A=two words` and expand the `$` in a password.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;

use crate::files;

pub fn load(directory: &Path, environment: Option<&str>) -> Result<IndexMap<String, String>> {
    let existing = |name: String| Some(directory.join(name)).filter(|path| path.is_file());
    let for_environment = |stem: &str, end: &str| existing(format!("{stem}.{}{end}", environment?));
    let paths = match for_environment(".dev.vars", "").or_else(|| existing(".dev.vars".into())) {
        Some(path) => vec![Some(path)],
        None => vec![
            existing(".env".into()),
            existing(".env.local".into()),
            for_environment(".env", ""),
            for_environment(".env", ".local"),
        ],
    };
    let mut vars = IndexMap::new();
    for path in paths.into_iter().flatten() {
        vars.extend(parse(&files::read_text(&path)?.replace("\r\n", "\n")));
    }
    Ok(vars)
}

/// Lines that assign nothing are skipped, as `dotenv` skips them.
fn parse(mut text: &str) -> Vec<(String, String)> {
    let mut vars = Vec::new();
    while !text.is_empty() {
        let line = first_line(text);
        if let Some((key, _)) = line.split_once('=') {
            let name = key.trim().trim_start_matches("export ").trim();
            if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
                let value;
                (value, text) = split_value(text[key.len() + 1..].trim_start_matches([' ', '\t']));
                vars.push((name.to_owned(), value));
            }
        }
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
    vars
}

/// A value, which quotes may carry over several lines, and the text from its last line on.
fn split_value(text: &str) -> (String, &str) {
    let before_comment = |text| first_line(text).split('#').next().unwrap_or_default().trim();
    let quoted = text.chars().next().filter(|first| "\"'`".contains(*first)).and_then(|quote| {
        let body = &text[1..];
        let (end, _) = body.match_indices(quote).find(|(end, _)| before_comment(&body[end + 1..]).is_empty())?;
        let value = &body[..end];
        let value = if quote == '"' { value.replace("\\n", "\n").replace("\\r", "\r") } else { value.to_owned() };
        Some((value, &body[end..]))
    });
    quoted.unwrap_or_else(|| (before_comment(text).to_owned(), text))
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_read_as_dotenv_reads_them() {
        let text = "# note=1\nA=two words # why\nexport B = 'p$ss#1'\nC=\"x\\ny\nz=1\" # end\nD=\nnonsense\nE=a=b";
        let vars = super::parse(text);
        let vars: Vec<_> = vars.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        assert_eq!(vars, [("A", "two words"), ("B", "p$ss#1"), ("C", "x\ny\nz=1"), ("D", ""), ("E", "a=b")]);
    }
}
