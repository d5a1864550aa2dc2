//! Which objects a value is, and which it may hold. This is what lets mutation become rebinding.
//!
//! Each object that the function creates is a site. Changing it rebinds every variable that surely holds it at a known
//! path, and makes unreadable every variable that only may hold it.

use std::collections::BTreeSet;

use eutaxy_ir::JsString;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site(pub u32);

/// Field names, from a value down into its records.
pub type Path = Vec<JsString>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The object at this path, if there is one, is that site, and is nowhere else in the value.
    pub owned: Vec<(Path, Site)>,
    /// Every site that may be in the value, the owned ones too.
    pub reached: BTreeSet<Site>,
    /// Evaluating the value gives its objects' keys, at any depth, in JavaScript's order.
    pub keys_in_order: bool,
}

impl Origin {
    /// May be, or hold, anything that `sources` reach.
    pub fn mixed<'o>(sources: impl IntoIterator<Item = &'o Origin>) -> Self {
        Self { reached: sources.into_iter().flat_map(|source| &source.reached).copied().collect(), ..Self::default() }
    }

    /// A new object that holds `contents`.
    pub fn container<'o>(site: Site, contents: impl IntoIterator<Item = &'o Origin>) -> Self {
        let mut origin = Self::mixed(contents);
        origin.own(Path::new(), site);
        origin
    }

    pub fn own(&mut self, path: Path, site: Site) {
        self.owned.push((path, site));
        self.reached.insert(site);
    }

    pub fn site_at(&self, path: &[JsString]) -> Option<Site> {
        self.owned.iter().find(|(owned, _)| owned == path).map(|(_, site)| *site)
    }

    pub fn path_of(&self, site: Site) -> Option<&Path> {
        self.owned.iter().find(|(_, owned)| *owned == site).map(|(path, _)| path)
    }

    /// Of the named field, or with `None` of any element or field.
    pub fn part(&self, name: Option<&JsString>) -> Self {
        let mut part = Self { owned: Vec::new(), ..self.clone() };
        for (path, site) in &self.owned {
            match (path.first(), name) {
                (Some(first), Some(name)) if first == name => part.owned.push((path[1..].to_vec(), *site)),
                (Some(_), None) => {}
                _ => drop(part.reached.remove(site)),
            }
        }
        part
    }

    /// Notes that `stored` is now in this value too: at `path` if that is known, replacing what was there.
    pub fn store(&mut self, stored: &Origin, path: Option<&[JsString]>) {
        self.owned
            .retain(|(owned, site)| !stored.reached.contains(site) && path.is_none_or(|at| !owned.starts_with(at)));
        for (inner, site) in stored.owned.iter().filter(|(_, site)| !self.reached.contains(site)) {
            self.owned.extend(path.map(|path| ([path, inner].concat(), *site)));
        }
        self.reached.extend(&stored.reached);
        self.keys_in_order = false;
    }
}

/// The origins of some variables after ways meet. `ways[variable][way]` is `None` where the value is a primitive.
///
/// An object that differs by way gets the site that `name` gives for the variable and path; `keep` says which of the
/// earlier sites still mean what they did.
pub fn merge(
    ways: &[Vec<Option<&Origin>>],
    mut name: impl FnMut(usize, &Path) -> Site,
    keep: impl Fn(Site) -> bool,
) -> Vec<Origin> {
    let mut renamed: Vec<(Vec<Option<Site>>, Site)> = Vec::new();
    let mut merged = Vec::new();
    for (variable, origins) in ways.iter().enumerate() {
        let mut origin = Origin::mixed(origins.iter().flatten().copied());
        origin.reached.retain(|site| keep(*site));
        origin.keys_in_order = origins.iter().flatten().all(|origin| origin.keys_in_order);
        for (path, first) in origins.iter().flatten().take(1).flat_map(|origin| &origin.owned) {
            let in_way = |way: &Option<&Origin>| way.map_or(Some(None), |origin| origin.site_at(path).map(Some));
            let Some(sites) = origins.iter().map(in_way).collect::<Option<Vec<_>>>() else { continue };
            let site = match renamed.iter().find(|(known, _)| *known == sites) {
                Some((_, site)) => *site,
                None if sites.iter().all(|site| *site == Some(*first)) => *first,
                None => {
                    renamed.push((sites, name(variable, path)));
                    renamed[renamed.len() - 1].1
                }
            };
            origin.own(path.clone(), site);
        }
        merged.push(origin);
    }
    for (origin, ways) in merged.iter_mut().zip(ways) {
        let held_in = |(way, site): (&Option<&Origin>, &Option<Site>)| {
            way.zip(*site).is_some_and(|(o, s)| o.reached.contains(&s))
        };
        origin
            .reached
            .extend(renamed.iter().filter(|(sites, _)| ways.iter().zip(sites).any(held_in)).map(|(_, site)| site));
    }
    merged
}
