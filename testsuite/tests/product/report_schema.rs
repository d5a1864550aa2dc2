//! The report's JSON Schema and its TypeScript types are checked in, and follow from the Rust types.

use eutaxy_host::files::assert_generated;
use eutaxy_report::Report;
use schemars::generate::SchemaSettings;
use serde_json::Value;

#[test]
fn generated_schema_and_types_are_current() {
    let root = eutaxy_testsuite::root();
    let schema = SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<Report>().to_value();
    assert_generated(root.join("docs/report.schema.json"), &format!("{schema:#}\n"));

    let mut text = String::from("// Generated from docs/report.schema.json. Do not edit.\n");
    let definitions = schema["$defs"].as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema));
    for (name, schema) in [("Report", &schema)].into_iter().chain(definitions) {
        text += &format!("\n{}export type {name} = {};\n", comment(schema, ""), typescript(schema, ""));
    }
    assert_generated(root.join("runtime/js/src/generated/report.ts"), &text);
}

/// A schema is the intersection of what its keywords say.
fn typescript(schema: &Value, indent: &str) -> String {
    let list = |keyword: &str| schema[keyword].as_array().cloned().unwrap_or_default();
    let of_each = |keyword| list(keyword).iter().map(|member| typescript(member, indent)).collect::<Vec<_>>();
    let own = match (schema.get("const"), schema.get("enum"), &schema["type"]) {
        (Some(value), ..) => vec![value.to_string()],
        (_, Some(_), _) => list("enum").iter().map(Value::to_string).collect(),
        (.., Value::String(kind)) => vec![of_kind(kind, schema, indent)],
        _ => list("type").iter().filter_map(Value::as_str).map(|kind| of_kind(kind, schema, indent)).collect(),
    };
    let reference = schema["$ref"].as_str().map(|path| vec![path.trim_start_matches("#/$defs/").to_owned()]);
    let all_of = of_each("allOf").into_iter().map(|member| vec![member]);
    let unions = [own, of_each("oneOf"), of_each("anyOf")].into_iter().chain(reference).chain(all_of);
    let parts: Vec<_> = unions.filter(|union| !union.is_empty()).map(|union| union.join(" | ")).collect();
    match parts.as_slice() {
        [] => "any".to_owned(),
        [only] => only.clone(),
        _ => format!("({})", parts.join(") & (")),
    }
}

fn of_kind(kind: &str, schema: &Value, indent: &str) -> String {
    match (kind, schema["properties"].as_object()) {
        ("integer", _) => "number".to_owned(),
        ("array", _) => format!("ReadonlyArray<{}>", typescript(&schema["items"], indent)),
        ("object", None) => {
            format!("{{ readonly [key: string]: {} }}", typescript(&schema["additionalProperties"], indent))
        }
        ("object", Some(properties)) => {
            let inner = format!("{indent}  ");
            let fields = properties.iter().map(|(name, field)| {
                let required = schema["required"].as_array().is_some_and(|names| names.iter().any(|n| n == name));
                let mark = if required { "" } else { "?" };
                format!("{}{inner}readonly {name}{mark}: {};\n", comment(field, &inner), typescript(field, &inner))
            });
            format!("{{\n{}{indent}}}", fields.collect::<String>())
        }
        _ => kind.to_owned(),
    }
}

fn comment(schema: &Value, indent: &str) -> String {
    let line = |text: &str| format!("{indent}/** {} */\n", text.replace('\n', " ").replace("*/", "*\\/"));
    schema["description"].as_str().map(line).unwrap_or_default()
}
