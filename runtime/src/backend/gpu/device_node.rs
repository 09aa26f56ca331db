//! Why a vendor's library loads and still finds no GPU.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;

/// Under WSL2 every GPU is behind this file, and Linux has no driver of the vendor's.
const WSL_NODE: &str = "/dev/dxg";

/// The file under `/dev` through which a vendor's library reaches the kernel's driver.
pub struct DeviceNode<'a> {
    /// The variables that hide GPUs from a program.
    pub variables: &'a [&'a str],

    pub path: &'a str,
    /// What to do if that file is missing.
    pub remedy: &'a str,
    /// What to do instead under WSL2.
    pub wsl_remedy: &'a str,
}

impl DeviceNode<'_> {
    /// Whether the kernel has the vendor's driver, and the user has not hidden its GPUs.
    pub fn shows_gpu(&self) -> bool {
        let hides_all = |value: OsString| value.is_empty() || value == "-1";
        Path::new(self.path).exists()
            && !self.variables.iter().filter_map(std::env::var_os).any(hides_all)
    }

    /// Whether there is a GPU that this user may not open.
    pub fn is_locked(&self) -> bool {
        self.shows_gpu() && self.failure() == Some(ErrorKind::PermissionDenied)
    }

    /// The likeliest cause, and what to do about it.
    pub fn diagnose(&self) -> String {
        self.diagnose_with(|name| std::env::var_os(name), Path::new(WSL_NODE).exists())
    }

    fn diagnose_with(&self, variable: impl Fn(&str) -> Option<OsString>, is_wsl: bool) -> String {
        let Self { variables, path, remedy, wsl_remedy } = self;
        let filter = variables.iter().find_map(|name| Some((name, variable(name)?)));
        match (self.failure().filter(|_| !is_wsl), filter) {
            (Some(ErrorKind::NotFound), _) => format!("{path} is missing; {remedy}"),
            (Some(ErrorKind::PermissionDenied), _) => {
                format!("this user cannot open {path}; join the group that owns it")
            }
            (_, Some((name, value))) => format!("{name} is {value:?}, which hides GPUs; unset it"),
            (_, None) if is_wsl => format!("under WSL2, {wsl_remedy}"),
            (_, None) => "check that this release of the driver supports the GPU".into(),
        }
    }

    fn failure(&self) -> Option<ErrorKind> {
        OpenOptions::new().read(true).write(true).open(self.path).err().map(|error| error.kind())
    }
}

#[test]
fn the_cause_is_named() {
    let node = tempfile::NamedTempFile::new().unwrap();
    let path = node.path().to_str().unwrap().to_owned();
    let device_node = DeviceNode {
        variables: &["FIRST", "SECOND"],
        path: &path,
        remedy: "load it",
        wsl_remedy: "ask Windows",
    };
    assert!(device_node.shows_gpu() && !device_node.is_locked());
    assert!(device_node.diagnose_with(|_| None, false).contains("supports the GPU"));
    let hidden = |name: &str| (name == "SECOND").then(OsString::new);
    assert_eq!(
        device_node.diagnose_with(hidden, false),
        "SECOND is \"\", which hides GPUs; unset it"
    );
    drop(node);
    assert!(!device_node.shows_gpu());
    assert_eq!(device_node.diagnose_with(hidden, false), format!("{path} is missing; load it"));
    assert_eq!(device_node.diagnose_with(|_| None, true), "under WSL2, ask Windows");
}
