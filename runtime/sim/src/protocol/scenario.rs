//! A scenario as data: the part of it that Rust needs.

use std::fmt;

use eutaxy_report::Bounds;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Description {
    #[serde(default)]
    pub name: Option<String>,
    /// The id of every event that a plan may drop, in the order listed.
    pub events: Vec<String>,
    pub bounds: Bounds,
    pub invariants: Vec<Invariant>,
    /// The modules of the core, as the scenario writes them.
    pub specs: Vec<String>,
    /// `[name, value]`, from the setup and from `.dev.vars`. Rust keeps the values out of all that it writes.
    pub secrets: Vec<(String, String)>,
    /// The packages that runs share unless a batch asks for `fresh`.
    pub shared_libraries: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Invariant {
    pub name: String,
    #[serde(flatten)]
    pub rule: Rule,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Rule {
    AtMostOncePerKey {
        effect: Selector,
        key: String,
    },
    AtMost {
        effect: Selector,
        count: u32,
    },
    AtLeastOnce {
        effect: Selector,
        key: String,
        #[ts(type = "Array<JsonValue>")]
        expected: Vec<eutaxy_ir::Value>,
    },
    AtLeastOncePerMessage {
        events: Vec<String>,
        effect: Selector,
        key: String,
        body_key: String,
    },
    EveryRow {
        query: Query,
        holds: Vec<Condition>,
    },
    Unique {
        query: Query,
        path: String,
    },
    Implies {
        when: Selector,
        key: String,
        state: Query,
        column: String,
    },
    References {
        query: Query,
        path: String,
        in_query: Query,
        column: String,
    },
    Refines {
        decision: String,
        effect: Selector,
        follows: Vec<Follows>,
        state: Option<Box<RefinesState>>,
    },
    Predicate,
    Sometimes,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Follows {
    pub effect: String,
    pub decision: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RefinesState {
    pub read: Selector,
    pub write: Selector,
    pub key: Option<StateKey>,
    pub feeds: Vec<Feed>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct StateKey {
    pub read: String,
    pub write: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Feed {
    pub read: String,
    pub decision: String,
}

/// Rust reads these fields for its messages. It hands the others back in probes, untouched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Selector {
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    #[serde(flatten)]
    #[ts(skip)]
    pub rest: Map<String, Value>,
}

/// Likewise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Query {
    pub target: String,
    pub table: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Condition {
    pub column: String,
    pub op: String,
    #[serde(default)]
    #[ts(as = "Option<_>")]
    pub value: Value,
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facet = self.rest.get("facet").and_then(Value::as_str).map(|facet| facet.replace(':', " on "));
        write!(formatter, "{}", [&self.target].into_iter().chain(self.op.as_ref().or(facet.as_ref())).format(" "))
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", [&self.target, &self.table].into_iter().filter(|word| !word.is_empty()).format(" "))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.op.as_str() {
            "notNull" => return write!(formatter, "{} not null", self.column),
            "eq" => "=",
            "neq" => "!=",
            "gt" => ">",
            "gte" => ">=",
            "lt" => "<",
            "lte" => "<=",
            other => other,
        };
        write!(formatter, "{} {sign} {}", self.column, self.value)
    }
}
