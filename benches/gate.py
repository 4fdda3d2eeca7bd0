#!/usr/bin/env python3
"""The privacy gate beside gitleaks: recall on made-up secrets, false alarms on real history.

    benches/gate.py --kitchen target/release/kitchen --gitleaks gitleaks REPOSITORY...

Every secret is generated from a seed when this runs. None was ever issued.
"""

import argparse
import base64
import json
import random
import re
import resource
import string
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "b": ALNUM + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_letters,
    "n": string.ascii_lowercase + string.digits,
    "t": string.ascii_uppercase + "234567",
    "u": ALNUM + "-_",
    "z": "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
}

# `{a36}` is 36 characters of alphabet `a`. These are known by their shape, wherever they stand.
SHAPED = {
    "age": "AGE-SECRET-KEY-1{z58}",
    "airtable": "pat{a14}.{h64}",
    "alibaba": "LTAI{a20}",
    "anthropic": "sk-ant-api03-{u93}AA",
    "atlassian": "ATATT3{u186}",
    "aws access key": "AKIA{t16}",
    "azure storage": "AccountKey={b86}==",
    "brevo": "xkeysib-{h64}-{a16}",
    "databricks": "dapi{h32}",
    "digitalocean": "dop_v1_{h64}",
    "discord webhook": "https://discord.com/api/webhooks/{d18}/{u68}",
    "docker hub": "dckr_pat_{u27}",
    "doppler": "dp.pt.{a43}",
    "figma": "figd_{u40}",
    "github classic": "ghp_{a36}",
    "github fine-grained": "github_pat_{a22}_{a59}",
    "github app": "ghs_{a36}",
    "gitlab": "glpat-{u20}",
    "google api": "AIza{u35}",
    "google oauth": "GOCSPX-{u28}",
    "grafana": "glsa_{a32}_{h8}",
    "groq": "gsk_{a52}",
    "hugging face": "hf_{l34}",
    "jwt": "{jwt}",
    "linear": "lin_api_{a40}",
    "mailchimp": "{h32}-us14",
    "mailgun": "key-{h32}",
    "new relic": "NRAK-{t27}",
    "notion": "ntn_{d11}{a35}",
    "npm": "npm_{a36}",
    "openai legacy": "sk-{a20}T3BlbkFJ{a20}",
    "openai project": "sk-proj-{u74}T3BlbkFJ{u74}",
    "openrouter": "sk-or-v1-{h64}",
    "password in url": "postgres://app:{a14}@db.internal:5432/app",
    "perplexity": "pplx-{a48}",
    "planetscale": "pscale_tkn_{u43}",
    "postman": "PMAK-{h24}-{h34}",
    "private key": "{pem}",
    "pulumi": "pul-{h40}",
    "pypi": "pypi-AgEIcHlwaS5vcmc{u150}",
    "replicate": "r8_{a37}",
    "rubygems": "rubygems_{h48}",
    "sendgrid": "SG.{u22}.{u43}",
    "sentry": "sntryu_{h64}",
    "shopify": "shpat_{h32}",
    "slack bot": "xoxb-{d12}-{d13}-{a24}",
    "slack webhook": "https://hooks.slack.com/services/T{t10}/B{t10}/{a24}",
    "square": "sq0atp-{u22}",
    "stripe": "sk_live_{a24}",
    "telegram": "{d10}:AA{u33}",
    "terraform": "{a14}.atlasv1.{a67}",
    "twilio": "SK{h32}",
    "vault": "hvs.{u95}",
    "xai": "xai-{a80}",
}

# These have no shape, so they only ever stand under a name.
UNSHAPED = {
    "aws secret key": "{b40}",
    "cloudflare": "{u40}",
    "datadog": "{h32}",
    "heroku": "{h8}-{h4}-{h4}-{h4}-{h12}",
    "mistral": "{a32}",
    "short key": "{n20}",
}

NAMED = [
    '+API_KEY = "{}"',
    "+SERVICE_TOKEN={}",
    '-  "client_secret": "{}",',
    "+  access_token: {}",
    '+const apiKey: string = "{}";',
]
UNNAMED = ["+# was {} until Monday", '+connect("{}")']
SAMPLES_PER_PLACE = 2


@dataclass
class Verdicts:
    """Which of a list of texts a scanner stopped, and the CPU seconds that it took."""

    stopped: set[int]
    seconds: float


def make(shape: str, rng: random.Random) -> str:
    def encoded(fields: dict[str, object]) -> str:
        return base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip("=")

    def fill(field: re.Match[str]) -> str:
        name = field[1]
        if name == "jwt":
            claims = encoded({"sub": make("{d12}", rng), "iat": 1700000000})
            return f"{encoded({'alg': 'HS256', 'typ': 'JWT'})}.{claims}.{make('{u43}', rng)}"
        if name == "pem":
            edge = "-----{} RSA PRIVATE KEY-----"
            body = [make("{b64}", rng) for _ in range(4)]
            return "\\n".join([edge.format("BEGIN"), *body, edge.format("END")])
        return "".join(rng.choices(ALPHABETS[name[0]], k=int(name[1:])))

    return re.sub(r"\{(\w+)\}", fill, shape)


def timed(scan: Callable[[], set[int]]) -> Verdicts:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    return Verdicts(scan(), spent() - before)


def by_kitchen(program: str, texts: list[str]) -> set[int]:
    """One `kitchen gate` for each text, as a user without a config."""
    stopped = set()
    with tempfile.TemporaryDirectory() as home:
        for index, text in enumerate(texts):
            done = subprocess.run(
                [program, "gate"],
                input=text.encode(),
                capture_output=True,
                env={"HOME": home, "KITCHEN_HOME": home},
                check=False,
            )
            if done.returncode != 0:
                if b"the secret scan found" not in done.stderr:
                    raise RuntimeError(done.stderr.decode())
                stopped.add(index)
    return stopped


def by_gitleaks(program: str, texts: list[str]) -> set[int]:
    """One `gitleaks dir` over all the texts, with its own rules."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, report = Path(scratch, "texts"), Path(scratch, "report.json")
        folder.mkdir()
        for index, text in enumerate(texts):
            (folder / f"{index}.diff").write_text(text)
        flags = ["--no-banner", "--redact", "--exit-code=0", "--report-format=json"]
        command = [program, "dir", str(folder), *flags, f"--report-path={report}"]
        subprocess.run(command, capture_output=True, check=True)
        return {int(Path(leak["File"]).stem) for leak in json.loads(report.read_text())}


def diffs(repository: str, count: int) -> list[tuple[str, str]]:
    """The newest commits that are not merges, each with its diff."""

    def git(*args: str) -> str:
        done = subprocess.run(["git", "-C", repository, *args], capture_output=True, check=True)
        return done.stdout.decode(errors="replace").replace("\0", "")

    commits = git("rev-list", "--no-merges", f"--max-count={count}", "HEAD").split()
    return [(sha, git("diff-tree", "-r", "-p", "-M", "--no-commit-id", sha)) for sha in commits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kitchen", required=True)
    parser.add_argument("--gitleaks", default="gitleaks")
    parser.add_argument("--commits", type=int, default=250, help="for each repository")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("repositories", nargs="*")
    args = parser.parse_args()

    def scan(texts: list[str]) -> dict[str, Verdicts]:
        return {
            "kitchen": timed(lambda: by_kitchen(args.kitchen, texts)),
            "gitleaks": timed(lambda: by_gitleaks(args.gitleaks, texts)),
        }

    rng = random.Random(args.seed)
    for title, kinds, places in [
        ("shaped, under a name", SHAPED, NAMED),
        ("shaped, with no name", SHAPED, UNNAMED),
        ("unshaped, under a name", UNSHAPED, NAMED),
    ]:
        cases = [(kind, place) for kind in kinds for place in places] * SAMPLES_PER_PLACE
        texts = [place.format(make(kinds[kind], rng)) + "\n" for kind, place in cases]
        print(f"Recall: {title} ({len(kinds)} kinds)")
        for scanner, found in scan(texts).items():
            missed = {kind for index, (kind, _) in enumerate(cases) if index not in found.stopped}
            print(f"  {scanner:9}{len(found.stopped)}/{len(texts)}  missed: {sorted(missed)}")

    for repository in args.repositories:
        commits, texts = map(list, zip(*diffs(repository, args.commits), strict=True))
        megabytes = sum(map(len, texts)) / 1e6
        print(f"Alarms: {repository} at {commits[0][:7]}, {len(texts)} diffs, {megabytes:.1f} MB")
        for scanner, found in scan(texts).items():
            stopped = " ".join(commits[index][:7] for index in sorted(found.stopped))
            print(f"  {scanner:9}{len(found.stopped)} in {found.seconds:.1f} s of CPU  {stopped}")


if __name__ == "__main__":
    main()
