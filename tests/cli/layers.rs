//! The source's own rule: a module imports only from rows below its own in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = manual.split("## Modules").nth(1).unwrap().split("\n## ").next().unwrap();
    let name = Regex::new(r"`(\w+)`").unwrap();
    let mut rows = BTreeMap::new();
    for (row, cell) in table.lines().filter_map(|line| line.split('|').nth(1)).enumerate() {
        rows.extend(name.captures_iter(cell).map(|found| (found[1].to_owned(), row)));
    }
    let row = |module: &str| *rows.get(module).unwrap_or_else(|| panic!("`{module}` has no row"));

    let path = Regex::new(r"\bcrate::(?:\{([^;]*)\};|(\w+))").unwrap();
    let mut upward = Vec::new();
    for file in walkdir::WalkDir::new(root.join("src")).into_iter().flatten() {
        let inside = file.path().strip_prefix(root.join("src")).unwrap();
        if inside.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        let module = inside.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        for found in path.captures_iter(&fs::read_to_string(file.path()).unwrap()) {
            let names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            let imported = names.map(|name| name.split("::").next().unwrap().trim());
            let is_upward = |other: &&str| {
                rows.contains_key(*other) && *other != module && row(other) <= row(module)
            };
            upward.extend(
                imported
                    .filter(is_upward)
                    .map(|other| format!("{} imports {other}", inside.display())),
            );
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
