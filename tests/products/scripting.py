"""Cases, and the model that plays them."""

from support.model import Say, verdicts


def offered(name, fires):
    return {"name": name, "task": f"task-{name}", "mode": "offered", "trajectory": {"skill_triggered": fires}}


def play(model, agent, steps):
    """`steps` maps a word of the task to the turns before the answer."""

    def script(request):
        if agent.is_aside(request):
            return Say("aside")
        if "Rubric:" in request.text:
            return verdicts(request)
        turns = next(turns for word, turns in steps.items() if word in request.text)
        return turns[request.turn](request) if request.turn < len(turns) else Say("done")

    model.script = script
