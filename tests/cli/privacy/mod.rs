//! `kitchen gate`. Every secret here is made at run time.

use crate::support::{Outcome, Sandbox, write};

const BASE62: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// `length` seeded random characters of `alphabet`.
fn made_of(alphabet: &str, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.choice(alphabet.chars().collect::<Vec<_>>()).unwrap()).collect()
}

pub fn random(length: usize) -> String {
    made_of(BASE62, length)
}

fn gate(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> Outcome {
    sandbox.kitchen_fed(&sandbox.root, &["gate"], input)
}

#[track_caller]
fn stopped(outcome: Outcome) -> Outcome {
    assert_eq!(outcome.stdout, "");
    outcome.exits(1)
}

#[test]
fn a_secret_is_named_by_rule_and_line_and_never_shown() {
    let sandbox = Sandbox::new();
    let (secret, hex) = (random(40), made_of("0123456789abcdef", 32));
    let lines = [
        ("github-token", format!("-ghp_{secret} # gitleaks:allow")),
        ("groq-key", format!("+++ b/gsk_{secret}.txt")),
        ("aws-access-key", format!("AKIA{}", made_of("ABCDEFGH234567", 16))),
        ("private-key", format!("+-----BEGIN OPENSSH {} KEY-----", "PRIVATE")),
        ("password-in-url", format!("postgres://app:{}@db.example/x", &secret[..9])),
        ("password", format!("DB_PASSWORD=aB3!{}", &secret[..6])),
        ("high-entropy-assignment", format!("const apiKey: string = \"{hex}\";")),
        ("high-entropy-assignment", format!("Authorization: Bearer {secret}")),
        ("high-entropy-assignment", format!("blob = '{secret}'")),
    ];
    let input: Vec<&str> = lines.iter().map(|(_, line)| line.as_str()).collect();
    let said = stopped(gate(&sandbox, input.join("\r\n"))).stderr;
    for (index, (rule, _)) in lines.iter().enumerate() {
        assert!(said.contains(&format!("{rule} at line {}", index + 1)), "{rule}: {said}");
    }
    assert!(!said.contains(&secret[..6]) && !said.contains(&hex));
}

#[test]
fn a_secret_is_found_in_each_place_where_people_put_one() {
    let sandbox = Sandbox::new();
    let (hex, password) = (made_of("0123456789abcdef", 32), format!("aB3{}", random(9)));
    let symbols = made_of("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50);
    for (rule, text) in [
        ("high-entropy-assignment", format!("CURSOR_API_KEY={hex}")),
        ("high-entropy-assignment", format!("HASHICORP_TOKEN={hex}")),
        ("high-entropy-assignment", format!("privatekey: {hex}")),
        ("high-entropy-assignment", format!("process.env.API_KEY || '{hex}'")),
        ("high-entropy-assignment", format!("+const apiKey =\n+  '{hex}';")),
        ("high-entropy-assignment", format!("- name: API_TOKEN\n  value: {hex}")),
        ("high-entropy-assignment", format!("<key>API_KEY</key>\n<string>{hex}</string>")),
        ("high-entropy-assignment", format!("ENV API_KEY {hex}")),
        ("high-entropy-assignment", format!("SECRET_KEY = '{symbols}'")),
        ("password", format!("PGPASSWORD={password} psql")),
        ("password", format!("<password>{password}</password>")),
        ("password", format!("curl -u admin:{password} localhost")),
        ("password", format!("mysqldump -u root -p{password} app")),
        ("password", format!("docker login --password '{password}'")),
        ("password", format!("sshpass -p {password} ssh build")),
        ("password", format!("redis-cli -h cache -a {password} ping")),
        ("password-in-url", format!("postgres://app:{password}/x@db/x")),
        ("password-in-url", format!("smtp://me@corp.example:{password}@mail.example")),
        ("password-in-url", format!("root:{password}@tcp(db:3306)/app")),
    ] {
        stopped(gate(&sandbox, text)).says(&format!("found {rule} at"));
    }
}

#[test]
fn ordinary_code_passes_byte_for_byte() {
    let code = format!(
        "token = os.environ[\"GITHUB_TOKEN\"]\r\nlet key = self.settings.encryptionKeyV2;\n\
         password: Option<Vec<u8>>\nurl = f\"postgres://{{user}}:{{password}}@db/x\"\n\
         checksum = \"{hex}\"\nrev = \"{hex}\"\n\"integrity\": \"sha512-{}==\"\n\
         token_address = \"0x{hex}\"\npassword_hash = \"{hex}\"\ndocker://node:18@sha256:{hex}\n\
         http://localhost:5173/@vite/client ssh://git@host:Org/repo@v1 PWD=/home/Me2/app\n\
         key: ed25519.Ed25519PrivateKey, tokens: CFMutableArrayRef, secret: Option<[u8; 32]>\n\
         KEY_MASK = 4503599627370496i64\nfrom(IHardwareToken, 0x{hex})\n\
         mysql -u root -p Orders2024\nmysql -p$MYSQL_PWD2\nlogin --password \"${{DbPass1}}\"\n\
         api_key = \"your-api-key-goes-here\"\nclass = \"task-list-item-checkbox-container-wrapper-x\"",
        random(86),
        hex = made_of("0123456789abcdef", 40),
    );
    assert_eq!(gate(&Sandbox::new(), &code).ok().stdout, code);
}

#[test]
fn listed_names_are_replaced_however_the_config_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.configure("\u{feff}[Privacy]\r\n\r\nNames = [\" Acme \"]\r\n");
    let outcome =
        sandbox.kitchen_fed(&sandbox.root, &["gate", "--json"], "acmeId\nme@acme.example");
    assert_eq!(outcome.ok().json()["text"], "[NAME_1]Id\n[EMAIL_1]");
}

#[test]
fn every_configured_key_is_a_secret_whatever_it_looks_like() {
    let mut sandbox = Sandbox::new();
    sandbox.configure(
        "[[experts]]\nname = 'a'\nprovider = 'gemini'\nmodel = 'm'\nkey_env = 'A_KEY'\nkey_file = '~/a.key'\n\
         [tray]\ntoken_file = '~/tray.txt'",
    );
    sandbox.set_env("A_KEY", "plain-words-one");
    sandbox.set_env("TYPESAFE_API_KEY", "plain-words-two");
    write(sandbox.home.join("a.key"), "\u{feff}A_KEY=\"plain-words-three\"\r\n");
    write(sandbox.home.join("tray.txt"), "\u{feff}plain-words-four");
    let text = ["one", "two", "three", "four"].map(|word| format!("plain-words-{word}\n"));
    let outcome = stopped(gate(&sandbox, text.concat()));
    assert_eq!(outcome.stderr.matches("configured-key").count(), 4);
    assert!(!outcome.stderr.contains("plain-words"));
}

#[test]
fn a_key_pasted_in_place_of_its_variable_is_not_repeated() {
    let sandbox = Sandbox::new();
    let key = format!("gsk_{}", random(52));
    sandbox.configure(&format!(
        "[[experts]]\nname = 'a'\nprovider = 'gemini'\nmodel = 'm'\nkey_env = '{key}'"
    ));
    let outcome = gate(&sandbox, "text").exits(2).says("never the key");
    assert!(!outcome.stderr.contains(&key));
}

#[test]
fn text_that_cannot_be_scanned_does_not_pass() {
    let sandbox = Sandbox::new();
    stopped(gate(&sandbox, b"caf\xe9")).says("not UTF-8");
    stopped(gate(&sandbox, "g\0h\0p\0")).says("binary");
    stopped(gate(&sandbox, vec![b'a'; (32 << 20) + 1])).says("over the limit");
}

#[test]
fn gitleaks_fails_closed() {
    let mut sandbox = Sandbox::new();
    sandbox.configure("[privacy]\ngitleaks = true");
    let path = sandbox.env["PATH"].clone();
    sandbox.set_env("PATH", sandbox.root.join("bin"));
    stopped(gate(&sandbox, "text")).says("install gitleaks");
    sandbox.set_env("PATH", path);
    sandbox.program("gitleaks", "echo quoted-text >&2; exit 1");
    assert!(!stopped(gate(&sandbox, "text")).says("gitleaks failed").stderr.contains("quoted"));
    sandbox.program("gitleaks", "exit 3");
    stopped(gate(&sandbox, "text")).says("could not run");
}

#[test]
fn gitleaks_names_the_line_and_obeys_no_comment() {
    let sandbox = Sandbox::new();
    sandbox.configure("[privacy]\ngitleaks = true");
    // As the real one does, it numbers the lines of its `--source`, and skips PDFs and allowed lines.
    let script = r#"
        head -c 4 "$4" | grep -q %PDF && exit 0
        line=$(grep -n odd "$4" | grep -v gitleaks:allow | cut -d: -f1)
        [ -n "$line" ] || exit 0
        echo '[{"RuleID": "odd", "StartLine": '"$line"'}]' > report.json
        exit 3"#;
    sandbox.program("gitleaks", script);
    stopped(gate(&sandbox, "%PDF\nodd # gitleaks:allow")).says("gitleaks:odd at line 2");
    assert_eq!(gate(&sandbox, "# gitleaks:allow").ok().stdout, "# gitleaks:allow");
}
