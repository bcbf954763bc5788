"""`init`: a policy, a key, a ledger and hooks, with no question asked."""

import json
import re
import shlex
import shutil
from pathlib import Path

import click
from msgspec.structs import asdict, replace

from ...errors import UsageError
from ...ledger.audit.sign import generate_key
from ...observers import git, home
from ...observers.git import policies
from ...projections.policy.model import FILE, Policy, PolicyCheck
from ...projections.quoting import shortlist
from .. import terminal
from ..ledgers import ledger_location, open_clerk, without_password
from . import people, removal, trials, workflows
from .projects import Detected, detect
from .settings import Changes, shipped
from .tools import TOOLS, Tool, advice_on


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(TOOLS), case_sensitive=False),
    help="A tool to guard. Default: those that are installed or set up here, or else claude and codex.",
)
@click.option("--ci", type=click.Choice(["github"], case_sensitive=False), help="Add the merge gate too.")
@click.option(
    "--approver",
    "approvers",
    multiple=True,
    metavar="WHO",
    help="Who may approve: a login on GitHub, or the file of an SSH key with a passphrase or a touch.",
)
@click.option("--no-try", is_flag=True, help="Do not run each check once, to see that it works.")
@click.option("--remove", is_flag=True, help="Take out what init wrote. The ledger and your key stay.")
def init(
    agents: tuple[str, ...], ci: str | None, approvers: tuple[str, ...], no_try: bool, remove: bool
) -> None:
    """Guard this repository's agents.

    It writes a policy, hooks, an evaluator and short instructions, and says what is left for you to do. It
    adds to settings that exist, changes a policy only to add an approver or a bot, and can be run again.
    """
    checkout = here()
    root = checkout.root
    git.refuse_old()
    if remove:
        if agents or ci or approvers:
            raise UsageError("--remove takes out everything, so give it no other option")
        removal.remove(checkout)
        return
    named = [people.approver(root, who) for who in approvers]
    tools = [TOOLS[name] for name in dict.fromkeys(agents or _in_use(root))]
    changes = Changes(root)
    policy = policies.from_file(root / FILE) if (root / FILE).exists() else None
    paths = git.untracked(root, "--cached")  # with the tracked ones
    marks = git.untracked(root, "--", "*/pyvenv.cfg")
    environments = [path.removesuffix("pyvenv.cfg") for path in marks]
    for folder in environments:  # it would be committed, and be taken for the project's own code
        changes.add_line(".gitignore", f"/{folder}")
    paths = [path for path in paths if not path.startswith(tuple(environments))]
    found = Detected(policy.all_checks(), [], []) if policy else detect(root, paths)
    checks = found.checks
    for tool in tools:
        tool.install(changes, list(checks))
    # The tree leaves bytecode out until it is committed, so a `git add --all` would undo a proof.
    has_python = any(path.endswith(".py") for path in paths)
    if has_python and not git.git(root, "check-ignore", "__pycache__/a.pyc", searches=True):
        changes.add_line(".gitignore", "__pycache__/")
    if ci:
        workflows.install(changes)

    signer = _signer(root)
    tried = {} if no_try else trials.of_checks(root, checks)
    outputs = [path for trial in tried.values() for path in trial.outputs]
    for path in outputs:  # each check would change the code that it has just proven
        changes.add_line(".gitignore", "/" + re.sub(r"[][*?\\]| $", r"\\\g<0>", path))
    # A runner that is beyond our reach would fail every change.
    checks |= {
        name: replace(checks[name], runner=None) for name, it in tried.items() if it.is_silent and not policy
    }
    # Only with the first workflow, so that a bot that someone has taken out stays out.
    is_first = ci and not (root / workflows.GATE).exists() and not (policy and policy.trust.bots)
    bots = people.bots(paths) if is_first else {}
    changes.create(FILE, _policy(shipped("evidence.toml"), found, tools, root, signer))
    people.add(changes, named, bots)
    written = changes.write()
    _make_ledger(checkout)

    terminal.say(f"Guarding {' and '.join(tool.title for tool in tools)} in {root}", "title")
    for name in sorted(written, key=lambda name: name != FILE):
        terminal.labelled("wrote", name, "good", width=8)
    if not written:
        terminal.say("Every file was in place already.")
    for name, check in checks.items():
        where = f", in {check.folder}" if check.folder else ""
        terminal.labelled("check", f"{name}: {shlex.join(check.run)}{where}", width=8)
        if trial := tried.get(name):
            terminal.labelled("", trial.result, width=8)
    if outputs:
        terminal.labelled("ignored", f"{shortlist(outputs, 5)}, which the checks write", width=8)
    for name, key in named:
        how = "with that SSH key" if key else "on GitHub, so check the spelling"
        terminal.labelled("person", f"{name} may approve {how}", width=8)
    for bot, locks in bots.items():
        terminal.labelled("bot", f"{bot} needs no review of {', '.join(locks)}", width=8)
    for name, command in found.prepare.items():
        terminal.labelled("prepare", f"{name}: {command}", width=8)
    terminal.labelled("ledger", without_password(ledger_location(root)), width=8)
    terminal.labelled("key", home.signing_key(), width=8)
    prompts = "" if policy and not policy.hooks.record_prompts else "prompts, "
    kept = f"{prompts}diffs and output are recorded, and stay here; `push` publishes reviews and commands"
    terminal.labelled("privacy", kept, width=8)
    terminal.say()
    terminal.say("Left for you to do:", "title")
    steps = [step for trial in tried.values() for step in trial.steps]
    if found.unguarded:
        steps.append(f"Not guarded: {', '.join(found.unguarded)}. Add a check for each in evidence.toml.")
    steps += [*people.steps(root), *(workflows.steps(root) if ci else ())]
    steps += _left(policy, bool(checks), tools, signer, written)
    steps[-1:-1] = advice_on(root, tools, is_new=bool(written) and not (policy and policy.review.command))
    steps[-1:-1] = workflows.ONCE_MERGED if ci else ()
    for number, step in enumerate(steps, 1):
        terminal.say(f"{number}. {step}", hang=3)


def here() -> home.Checkout:
    if checkout := home.checkout_at(Path.cwd()):
        return checkout
    raise UsageError("this folder is in no git repository. Change to one, or run `git init` first.")


def _make_ledger(checkout: home.Checkout) -> None:
    """An empty one, so that `status` says that there is no run yet. A ledger elsewhere is left alone."""
    checkout.make_home()
    if (location := ledger_location(checkout.root)) == str(home.shared_ledger(checkout.root)):
        with open_clerk(location).local("init").store.write():
            pass


def _in_use(root: Path) -> list[str]:
    used = [name for name in TOOLS if shutil.which(name) or (root / TOOLS[name].hook_file(root)).exists()]
    return used or ["claude", "codex"]


def _signer(root: Path) -> str:
    """The verifier key of this user's signing key, which is made if there is none."""
    if known := people.own_key():
        return known
    path = home.signing_key()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return generate_key(people.owner(root), path)


def _policy(form: str, found: Detected, tools: list[Tool], root: Path, signer: str) -> str:
    guard = [name for tool in tools for name in (tool.hook_file(root), tool.evaluator) if name]
    protected = dict.fromkeys([*found.protected, *guard, *workflows.FILES])
    return form.format(
        checks="".join(_table(name, check) for name, check in found.checks.items()),
        prepare="".join(f"{name} = {_quoted(command)}\n" for name, command in found.prepare.items()),
        protected="".join(f"    {_quoted(path)},\n" for path in protected),
        signer=_quoted(signer),
    )


def _table(name: str, check: PolicyCheck) -> str:
    keys = asdict(check) | {"run": shlex.join(check.run)}
    lines = "".join(f"{key} = {_quoted(value)}\n" for key, value in keys.items() if value)
    return f"\n[checks.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else _quoted(name)}]\n{lines}"


def _left(
    policy: Policy | None, has_checks: bool, tools: list[Tool], signer: str, written: list[str]
) -> list[str]:
    steps = []
    if not has_checks:
        found = "The policy requires no check." if policy else "No Python, Node, Go or Rust tests were found."
        steps.append(f"{found} Put the command that tests this project under [checks] in evidence.toml.")
    if policy and signer not in policy.trust.signers:
        steps.append(people.how_to_join(policy, signer))
    if not (policy and policy.review.command):
        steps += (
            f"{tool.title} needs a reviewer: set `command` under [review] in evidence.toml."
            for tool in tools
            if not tool.evaluator
        )
    if not shutil.which("evidence-ledger"):
        steps.append(
            "Put evidence-ledger on the PATH that your agent starts with. The hooks call it by name."
        )
    if written:
        steps.append(
            "Commit these files, and get them onto the default branch. Only a committed policy counts."
        )
    steps += (tool.trust for tool in tools)
    return [*steps, "Ask the agent anything. Then `evidence-ledger doctor` tells whether the guard is on."]


def _quoted(text: str | tuple[str, ...]) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's strings and lists are TOML's too
