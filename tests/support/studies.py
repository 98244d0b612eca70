"""A skill for `ablate` and `optimize`, and a scripted agent and proposer."""

import json

from support.model import Say

BODY = """# Greeter

## Rule

Answer like a sailor.

```sh
# not a heading
```

## Padding

This skill was written long ago.
"""


def cases(count):
    return [
        {
            "name": f"c{n}",
            "task": f"Greet visitor number-{n}-x",
            "assertions": [{"kind": "contains", "value": "Ahoy"}],
        }
        for n in range(count)
    ]


def is_proposer(request):
    return "You improve a skill" in request.text


def playing(proposals=(), agent=None):
    """The agent says the word if its skill speaks of a sailor. The proposer's edits come by the attempts before them."""

    def reply(request):
        if is_proposer(request):
            made = len(json.loads(request.prompt)["earlier attempts"])
            return Say(
                json.dumps({"text": proposals[made] if made < len(proposals) else f"Be brief, way {made}."})
            )
        return agent(request) if agent else Say("Ahoy" if "sailor" in request.text else "Hello")

    return reply
