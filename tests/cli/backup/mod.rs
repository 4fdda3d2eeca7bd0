//! `kitchen backup` and `kitchen restore`, with remotes in local folders.

mod checks;
mod restore;

use std::path::{Path, PathBuf};

use crate::support::{Outcome, Sandbox, write};

const CONFIG: &str = r#"
[[repos]]
path = "~/code/shop"
client = "Acme"

[backup]
public = "~/code/agent-config"
hub = "~/code/hub"
workspace = "~/code"
private = ["hooks/billing.*"]
"#;

/// A user whose two backup checkouts each have an empty remote.
struct Machine {
    sandbox: Sandbox,
    claude: PathBuf,
    public: PathBuf,
    hub: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.configure(CONFIG);
        let [public, hub] = ["agent-config", "hub"].map(|name| {
            let (checkout, remote) =
                (sandbox.home.join("code").join(name), sandbox.root.join(format!("{name}.git")));
            sandbox.git(&sandbox.root, &["init", "--quiet", "--bare", text(&remote)]);
            sandbox.git(&sandbox.root, &["clone", "--quiet", text(&remote), text(&checkout)]);
            checkout
        });
        let claude = sandbox.home.join(".claude");
        write(claude.join("rules/style.md"), "Be brief.\r\n");
        Self { sandbox, claude, public, hub }
    }

    fn backup(&self, options: &[&str]) -> Outcome {
        self.sandbox.kitchen(&self.sandbox.root, &[&["backup"], options].concat())
    }

    fn tracked(&self, checkout: &Path) -> Vec<String> {
        self.sandbox.git(checkout, &["ls-files"]).lines().map(str::to_owned).collect()
    }

    fn remote(&self, name: &str) -> PathBuf {
        self.sandbox.root.join(format!("{name}.git"))
    }

    fn has_pushed(&self, name: &str) -> bool {
        !self.sandbox.git(&self.remote(name), &["for-each-ref"]).is_empty()
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn made_up_token() -> String {
    format!("gh{}_{}", 'p', "Zx9Kq2Lm7Vb4".repeat(3))
}
