//! Looks up a name that a user picks from a list, and words the error for an unknown one.

/// Finds `name` among `choices`, ignoring case. `what` names the option in the error.
pub fn choose<T: Clone>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(name));
    let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
    chosen.map(|(_, value)| value.clone()).ok_or_else(|| unknown(what, name, &names))
}

/// Says that a name is not among the known ones, and suggests the nearest.
pub fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let nearest =
        known.iter().filter(|other| likeness(other) > 0.8).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest.map(|nearest| format!(" Did you mean {nearest:?}?")).unwrap_or_default();
    let more = if known.len() > 20 { ", ..." } else { "" };
    format!("Unknown {what} {name:?}.{hint} Choose from {}{more}.", known[..known.len().min(20)].join(", "))
}
