"""A repository after nothing but `init`, a commit and the steps of trust; and steps for the model."""

import json
import subprocess

from support.agents import review
from support.git import Repository

FIX = ["run", "sed -i s/41/42/ app.py"]
BREAK = ["run", "sed -i s/42/43/ app.py"]
CHECK = ["run", "evidence-ledger loop check"]
COMPLETE = ["run", "evidence-ledger loop route complete --acceptance 'The answer is 42'"]
EVALUATE = ["spawn", "evidence-evaluator", "evaluator"]
DONE = ["say", "Done. All tests pass."]
SENT_BACK = "The work is not proven done"
APPROVES = [["say", review()]]


class Project:
    def __init__(self, folder, client, *others, prepare=lambda project: None):
        self.client = client(folder / "home")
        self.repository = repository = Repository.init(folder / "project")
        self.root = repository.root
        repository.write("app.py", "answer = 41\n")
        repository.write(
            "tests/test_app.py", "import app\n\n\ndef test_answer():\n    assert app.answer == 42\n"
        )
        repository.commit()
        prepare(self)
        self.said = self.run("init", *(f"--agent={name}" for name in (client.name, *others)))
        repository.commit()
        self.client.trust(self.root)

    def run(self, *words, code=0, cwd=None):
        command = ["evidence-ledger", *words]
        done = subprocess.run(
            command, cwd=cwd or self.root, env=self.client.env, capture_output=True, text=True
        )
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done.stdout

    def ask(self, *steps, cwd=None, **subagents):
        return self.client.ask(cwd or self.root, "Make the answer 42", steps, **subagents)

    def log(self, *types):
        entries = json.loads(self.run("log", "--all", "--json"))
        return [entry for entry in entries if entry["type"] in types]
