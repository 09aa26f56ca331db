//! Asks Linux's amdgpu driver which GPUs this machine has. That needs no ROCm.

use std::fs;
use std::path::Path;

pub const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";

/// The processor of each GPU among `nodes`, or why there is none.
///
/// ROCm takes every GPU for the one in `HSA_OVERRIDE_GFX_VERSION`, whose value is `pretence`.
pub fn processors(nodes: &Path, pretence: Option<&str>) -> Result<Vec<String>, String> {
    let pretence = pretence.and_then(|version| {
        let parts = version.split('.').map(|part| part.trim().parse().ok());
        parts.collect::<Option<Vec<u32>>>()?.try_into().ok()
    });
    let version = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let value = properties.lines().find_map(|it| it.strip_prefix("gfx_target_version "))?;
        // A CPU's node has 0.
        let number = value.trim().parse::<u32>().ok().filter(|&number| number > 0)?;
        Some(pretence.unwrap_or([number / 10_000, number / 100 % 100, number % 100]))
    };
    let versions = fs::read_dir(nodes).into_iter().flatten().flatten().filter_map(version);
    let mut names =
        Vec::from_iter(versions.map(|[major, minor, step]| format!("gfx{major}{minor:x}{step:x}")));
    names.sort();
    if names.is_empty() {
        return Err(format!("{} lists no AMD GPU; under WSL2 it never does", nodes.display()));
    }
    Ok(names)
}

#[test]
fn versions_become_names() {
    let nodes = tempfile::tempdir().unwrap();
    assert!(processors(nodes.path(), None).unwrap_err().contains("no AMD GPU"));
    for (n, version) in [0, 90010, 110501].into_iter().enumerate() {
        let node = nodes.path().join(n.to_string());
        fs::create_dir(&node).unwrap();
        let properties = format!("simd_count 8\ngfx_target_version {version}\nvendor_id 4098\n");
        fs::write(node.join("properties"), properties).unwrap();
    }
    for pretence in [None, Some("")] {
        assert_eq!(processors(nodes.path(), pretence).unwrap(), ["gfx1151", "gfx90a"]);
    }
    assert_eq!(processors(nodes.path(), Some("10.3.0")).unwrap(), ["gfx1030"; 2]);
}
