//! Routes and hosts, out of the text that the code compares and fetches.

use super::value::{HOLE, METHOD, PATH};

/// The route that a regular expression matches: each part that varies becomes `:id`, and a choice its first option.
pub fn route_of_regex(source: &str) -> String {
    let mut route = String::new();
    // Where each open group began in `route`, and where its first option ended.
    let mut groups: Vec<(usize, Option<usize>)> = Vec::new();
    let mut last_atom = 0;
    let mut rest = source.chars().peekable();
    while let Some(next) = rest.next() {
        let start = route.len();
        match next {
            '^' | '$' | '+' | '*' => continue,
            '\\' => match rest.next() {
                Some('d') => vary(&mut route, ":number"),
                Some('w' | 'S') => vary(&mut route, ":id"),
                escaped => route.extend(escaped),
            },
            '[' => {
                let class: String = rest.by_ref().take_while(|c| *c != ']').collect();
                vary(&mut route, if class == "0-9" { ":number" } else { ":id" });
            }
            '.' => vary(&mut route, ":id"),
            '{' => {
                rest.by_ref().find(|c| *c == '}');
                continue;
            }
            '(' => {
                if rest.next_if_eq(&'?').is_some() {
                    rest.by_ref().find(|c| matches!(c, ':' | '>' | '=' | '!'));
                }
                groups.push((start, None));
            }
            '|' => match groups.last_mut() {
                Some((_, first_end)) => drop(first_end.get_or_insert(start)),
                None => break,
            },
            ')' => {
                let (group_start, first_end) = groups.pop().unwrap_or((start, None));
                route.truncate(first_end.unwrap_or(start));
                last_atom = group_start;
                continue;
            }
            // Only a slash is dropped with what follows it: `?` elsewhere may just make a repeat lazy.
            '?' if route.get(last_atom..).is_some_and(|atom| atom.starts_with('/')) => route.truncate(last_atom),
            '?' => {}
            literal => route.push(literal),
        }
        last_atom = start;
    }
    if route.starts_with('/') { route } else { format!("/{route}") }
}

fn vary(route: &mut String, name: &str) {
    if !route.rsplit('/').next().is_some_and(|segment| segment.contains(':')) {
        route.push_str(name);
    }
}

/// A router's pattern, with each parameter as plain `:name`.
pub fn route_of_pattern(pattern: &str) -> String {
    let segment = |segment: &str| match segment.chars().next() {
        Some('*') => ":path".to_owned(),
        Some(':' | '{') => {
            let name = segment[1..].split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            if segment.contains("0-9") || segment.contains("\\d") { ":number".to_owned() } else { format!(":{name}") }
        }
        _ => segment.to_owned(),
    };
    let segments: Vec<_> = pattern.split('/').filter(|part| !part.is_empty()).map(segment).collect();
    format!("/{}", segments.join("/"))
}

/// The host of a URL whose text may have holes.
pub fn host_of(url: &str) -> Option<String> {
    let url = url.replace(METHOD, HOLE).replace(PATH, "/");
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let authority = rest.split(['/', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches(HOLE).to_lowercase();
    match host.rsplit_once(HOLE) {
        Some((_, suffix)) => Some(format!("*{}", &suffix[suffix.find('.')?..])),
        None => (!host.is_empty() && !host.ends_with(['.', '-'])).then_some(host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regex_gives_a_route_that_it_matches() {
        assert_eq!(route_of_regex(r"^\/invites\/([\w-]+)\/accept$"), "/invites/:id/accept");
        assert_eq!(route_of_regex(r"^\/(?:v1|v2)\/orders\/(?<n>\d{1,6})(\/items)?\/?$"), "/v1/orders/:number");
        assert_eq!(route_of_regex(r"^\/files\/([^/]+?)$"), "/files/:id");
    }

    #[test]
    fn a_host_survives_holes_around_it() {
        let host = |url: &str| host_of(&url.replace('_', HOLE));
        assert_eq!(host("https://API.example:8443/v1?x=_").as_deref(), Some("api.example"));
        assert_eq!(host("https://api.example_").as_deref(), Some("api.example"));
        assert_eq!(host("https://shop-_.stores.example/_").as_deref(), Some("*.stores.example"));
        assert_eq!(host("https://_/x"), None);
        assert_eq!(host("_/x"), None);
    }
}
