//! The check for injected SQL that the modern function runs on a clause. Ordinary values can trip it.

const KEYWORDS: [&str; 9] =
    ["SELECT", "UPDATE", "MODIFY", "INSERT", "DELETE", "JOIN", "LEFT", "RIGHT", "EXISTS"];

pub fn is_suspicious(lines: &[String], late: bool) -> bool {
    let has_keyword = |line: &String| {
        // A line is a field of 72 characters, so a short one ends in a blank.
        let line = format!("{:<72}", line.to_ascii_uppercase());
        KEYWORDS.iter().flat_map(|keyword| line.match_indices(keyword)).any(|(at, keyword)| match late {
            true => line[at + keyword.len()..].starts_with([' ', '(']),
            false => line[..at].ends_with(' '),
        })
    };
    let glued: String = lines.iter().map(|line| line.trim_end_matches(' ')).collect();
    let code = if late { glued.split('\'').step_by(2).collect::<Vec<_>>().join("''") } else { glued.clone() };
    let skips_characters = [" !", " $", " &", " ?"].iter().any(|mark| code.contains(mark));
    lines.iter().any(has_keyword)
        || (!skips_characters && glued.contains(['{', '}', '|']))
        || code.matches('(').count() != code.matches(')').count()
}
