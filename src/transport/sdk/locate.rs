//! Finds the SDK's files, without loading any.

use std::env::{self, consts::OS};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// What the SDK's files are called on one operating system, and where they usually lie.
struct PlatformNames {
    sdk: &'static str,
    /// The stems of ICU's three libraries, in the order in which they must be loaded.
    icu: [&'static str; 3],
    usual_folders: &'static [&'static str],
    /// The environment variable that lists the folders of shared libraries.
    search_path: &'static str,
}

fn names(os: &str) -> PlatformNames {
    let icu = ["libicudata", "libicuuc", "libicui18n"];
    match os {
        "windows" => PlatformNames {
            sdk: "sapnwrfc.dll",
            icu: ["icudt", "icuuc", "icuin"],
            usual_folders: &[r"C:\nwrfcsdk\lib"],
            search_path: "PATH",
        },
        "macos" => PlatformNames {
            sdk: "libsapnwrfc.dylib",
            icu,
            usual_folders: &["/usr/local/sap/nwrfcsdk/lib", "/usr/local/lib"],
            search_path: "DYLD_LIBRARY_PATH",
        },
        _ => PlatformNames {
            sdk: "libsapnwrfc.so",
            icu,
            usual_folders: &[
                "/usr/local/sap/nwrfcsdk/lib",
                "/usr/sap/nwrfcsdk/lib",
                "/usr/sap/lib",
                "/usr/lib",
                "/usr/lib64",
            ],
            search_path: "LD_LIBRARY_PATH",
        },
    }
}

/// Where to look for the SDK.
pub struct Search {
    /// The setting in which the user named a location, if any. Only that location is then searched.
    pub named_by: Option<&'static str>,
    folders: Vec<PathBuf>,
}

pub struct Files {
    pub sdk: PathBuf,
    /// The Unicode libraries that come with the SDK, in the order in which they must be loaded.
    pub icu: Vec<PathBuf>,
}

impl Search {
    pub fn new(sdk_path: Option<&Path>) -> Self {
        let names = names(OS);
        let home = env::var_os("SAPNWRFC_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let named =
            sdk_path.map(|path| ("sdk_path", path)).or(home.as_deref().map(|home| ("SAPNWRFC_HOME", home)));
        let folders = match named {
            Some((_, path)) if path.ends_with(names.sdk) => {
                path.parent().into_iter().map(Path::to_owned).collect()
            }
            Some((_, path)) => vec![path.join("lib"), path.to_owned(), path.join("nwrfcsdk").join("lib")],
            None => {
                let search_path = env::var_os(names.search_path).unwrap_or_default();
                let usual_folders = names.usual_folders.iter().map(PathBuf::from);
                // A relative entry would load code from whatever the working directory happens to be.
                env::split_paths(&search_path)
                    .chain(usual_folders)
                    .chain(linker_folders())
                    .filter(|it| it.is_absolute())
                    .collect()
            }
        };
        Self { named_by: named.map(|(setting, _)| setting), folders }
    }

    pub fn files(&self) -> Result<Files> {
        let names = names(OS);
        let Some(folder) = self.folders.iter().find(|folder| folder.join(names.sdk).is_file()) else {
            let folders: Vec<_> = self.folders.iter().map(|folder| folder.display().to_string()).collect();
            return Err(Error::config(format!(
                "SAP's NW RFC SDK was not found: there is no {} in {}{}. Download the SDK from SAP (note 2573790), \
                 and set sdk_path or SAPNWRFC_HOME to its folder.",
                names.sdk,
                folders.join(", "),
                self.named_by.map(|setting| format!(" (from {setting})")).unwrap_or_default(),
            )));
        };
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
        let listing: Vec<_> =
            entries(&folder).filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        let icu = icu_among(&listing, &names).map_err(|stem| {
            Error::config(format!(
                "SAP's NW RFC SDK in {} is incomplete: {stem} is missing, a part of the ICU that comes with it. \
                 Unpack the whole of SAP's archive.",
                folder.display()
            ))
        })?;
        Ok(Files {
            sdk: folder.join(names.sdk),
            icu: icu.into_iter().map(|name| folder.join(name)).collect(),
        })
    }
}

/// Picks ICU's libraries from a folder's listing, or returns the stem of one that is missing. The version, and its
/// place in the name, differ between patch levels: `libicuuc.so.50`, `libicuuc57.so`.
fn icu_among<'a>(listing: &'a [String], names: &PlatformNames) -> Result<Vec<&'a str>, &'static str> {
    let mut found = Vec::new();
    for stem in names.icu {
        let is_part = |name: &&str| {
            let rest = name
                .to_lowercase()
                .strip_prefix(stem)
                .map(|rest| rest.replace(|c: char| c.is_ascii_digit(), ""));
            matches!(rest.as_deref(), Some(".so" | ".so." | ".dylib" | "..dylib" | ".dll"))
        };
        let before = found.len();
        found.extend(listing.iter().map(String::as_str).filter(is_part));
        if found.len() == before {
            return Err(stem);
        }
    }
    Ok(found)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}

/// The folders from which `ldconfig` fills its cache, where SAP's instructions for Linux put the SDK.
fn linker_folders() -> Vec<PathBuf> {
    let files = entries(Path::new("/etc/ld.so.conf.d")).chain([PathBuf::from("/etc/ld.so.conf")]);
    let texts: Vec<_> = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| PathBuf::from(line.trim())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn icu(os: &str, listing: &str) -> Result<String, &'static str> {
        let listing: Vec<_> = listing.split(' ').map(str::to_owned).collect();
        icu_among(&listing, &names(os)).map(|found| found.join(" "))
    }

    #[test]
    fn icu_is_found_in_load_order_under_each_of_its_names() {
        for (os, data, common, international) in [
            ("linux", "libicudata.so.50", "libicuuc.so.50", "libicui18n.so.50"),
            ("linux", "libicudata57.so", "libicuuc57.so", "libicui18n57.so"),
            ("macos", "libicudata.50.dylib", "libicuuc.50.dylib", "libicui18n.50.dylib"),
            ("macos", "libicudata57.dylib", "libicuuc57.dylib", "libicui18n57.dylib"),
            ("windows", "icudt57.dll", "ICUUC57.DLL", "icuin57.dll"),
        ] {
            let listing =
                format!("{international} libicudecnumber.so libicuuc.a {common} icuuc57.pdb {data}");
            assert_eq!(icu(os, &listing), Ok(format!("{data} {common} {international}")));
        }
    }

    #[test]
    fn a_missing_part_of_icu_is_named() {
        assert_eq!(icu("linux", "libicudata.so.50 libicui18n.so.50 libicuuc.so.50.zip"), Err("libicuuc"));
    }
}
