"""A repository of twenty skills, and a model that goes by their descriptions."""

import json
import re

TOPICS = [f"topic{number:02}" for number in range(20)]


def describe(project, name, *topics, body="Do it."):
    project.skill(name, description=f"Use for {' and '.join(topics)} only.", body=body)


def write_repository(project, tested=TOPICS):
    """`skill-NN` is for `topicNN`. Each of the `tested` has two queries."""
    for topic in TOPICS:
        name = topic.replace("topic", "skill-")
        describe(project, name, topic)
        queries = [{"query": f"ask-{topic} {way}", "should_trigger": True} for way in ("now", "later")]
        if topic in tested:
            project.write(f"skills/{name}/evals/triggers.json", json.dumps(queries))


def choice(request, listed):
    """Of the skills `listed` with their descriptions, the one with the widest that names the query's topic."""
    topic = re.search(r"ask-(\w+)", request.prompt)[1]
    fitting = [name for name, description in listed.items() if topic in description]
    return None if request.turn or not fitting else max(fitting, key=lambda name: len(listed[name]))
