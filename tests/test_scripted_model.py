"""The scripted model, as the providers' own clients see it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import anthropic
import httpx2
import openai
import pytest

from support.model import Call, Calls, Disconnect, Fail, Hang, Raw, Say, ScriptedModel, verdicts

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
LOOKUP = {"name": "lookup", "description": "Find an order"}
QUESTION = {"role": "user", "content": "Where is 7?"}


def openai_client(model, **options):
    return openai.OpenAI(base_url=f"{model.url}/v1", api_key="dummy", max_retries=0, **options)


def anthropic_client(model):
    return anthropic.Anthropic(base_url=model.url, api_key="dummy", max_retries=0)


def ask(client, text="hi", **options):
    return client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}], **options)


def converse_by_chat(model, streamed):
    def send(**request):
        if not streamed:
            return client.chat.completions.create(**request)
        with client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion()

    tools = [{"type": "function", "function": LOOKUP | {"parameters": SCHEMA}}]
    messages = [{"role": "system", "content": "Be brief."}, QUESTION]
    with openai_client(model) as client:
        while (reply := send(model="m", messages=messages, tools=tools)).choices[0].message.tool_calls:
            messages.append(reply.choices[0].message.to_dict())
            messages += [
                {
                    "role": "tool",
                    "tool_call_id": call.id,
                    "content": json.loads(call.function.arguments)["id"],
                }
                for call in reply.choices[0].message.tool_calls
            ]
    usage = reply.usage
    return reply.choices[0].message.content, usage.prompt_tokens, usage.completion_tokens, reply.model


def converse_by_responses(model, streamed):
    def send(**request):
        if not streamed:
            return client.responses.create(**request)
        with client.responses.stream(**request) as stream:
            return stream.get_final_response()

    tools = [{"type": "function", "parameters": SCHEMA} | LOOKUP]
    items = [QUESTION]
    with openai_client(model) as client:
        while not (reply := send(model="m", instructions="Be brief.", input=items, tools=tools)).output_text:
            items += [call.to_dict() for call in reply.output]
            items += [
                {
                    "type": "function_call_output",
                    "call_id": c.call_id,
                    "output": json.loads(c.arguments)["id"],
                }
                for c in reply.output
            ]
    return reply.output_text, reply.usage.input_tokens, reply.usage.output_tokens, reply.model


def converse_by_anthropic(model, streamed):
    def send(**request):
        if not streamed:
            return client.messages.create(max_tokens=99, **request)
        with client.messages.stream(max_tokens=99, **request) as stream:
            return stream.get_final_message()

    send = partial(send, model="m", system="Be brief.", tools=[LOOKUP | {"input_schema": SCHEMA}])
    messages = [QUESTION]
    with anthropic_client(model) as client:
        while (reply := send(messages=messages)).stop_reason == "tool_use":
            results = [
                {"type": "tool_result", "tool_use_id": call.id, "content": call.input["id"]}
                for call in reply.content
            ]
            messages += [
                {"role": "assistant", "content": reply.content},
                {"role": "user", "content": results},
            ]
    return reply.content[0].text, reply.usage.input_tokens, reply.usage.output_tokens, reply.model


CONVERSATIONS = {
    "chat": converse_by_chat,
    "responses": converse_by_responses,
    "anthropic": converse_by_anthropic,
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("wire", CONVERSATIONS)
def test_a_tool_conversation_reads_the_same_on_every_wire(model, wire, streamed):
    model.script = [
        Calls(Call("lookup", {"id": "7"}), Call("lookup", {"id": "8"})),
        Call("lookup", '{"id": "9"}' if streamed else {"id": "9"}),
        Say("shipped ✓", input_tokens=5, output_tokens=3, model="m-served"),
    ]

    assert CONVERSATIONS[wire](model, streamed) == ("shipped ✓", 5, 3, "m-served")

    assert [request.turn for request in model.requests] == [0, 1, 2]
    last = model.requests[-1]
    assert (last.wire, last.streamed, last.model) == (wire, streamed, "m")
    assert (last.system, last.prompt, last.tool_results) == ("Be brief.", "Where is 7?", ["7", "8", "9"])
    assert last.tools == {"lookup": {"description": "Find an order", "schema": SCHEMA}}
    assert last.response_schema is None


def test_gemini_calls_a_tool_and_then_streams_its_answer(model):
    model.script = [Call("lookup", {"id": "7"}), Say("shipped")]
    contents = [{"role": "user", "parts": [{"text": "Where is 7?"}]}]
    body = {"contents": contents, "tools": [{"functionDeclarations": [LOOKUP | {"parameters": SCHEMA}]}]}
    url = f"{model.url}/v1beta/models/flash"

    call = httpx2.post(f"{url}:generateContent", json=body).json()["candidates"][0]["content"]
    contents += [call, {"role": "user", "parts": [{"functionResponse": {"response": {"output": "sent"}}}]}]
    event = httpx2.post(f"{url}:streamGenerateContent?alt=sse", json=body).text

    assert call["parts"] == [{"functionCall": {"name": "lookup", "args": {"id": "7"}}}]
    assert json.loads(event.removeprefix("data: "))["candidates"][0]["content"]["parts"] == [
        {"text": "shipped"}
    ]
    last = model.requests[-1]
    assert (last.model, last.prompt, last.tool_results) == ("flash", "Where is 7?", ['{"output": "sent"}'])
    assert last.tools["lookup"]["schema"] == SCHEMA


@pytest.mark.parametrize("wire", CONVERSATIONS)
def test_a_failure_becomes_the_clients_own_error(model, wire):
    model.script = [Fail(429, "slow down", retry_after=7, code="insufficient_quota")]

    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError), match="slow down") as caught:
        CONVERSATIONS[wire](model, streamed=False)

    assert caught.value.response.headers["retry-after"] == "7"
    assert "insufficient_quota" in str(caught.value.body)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Hang(), openai.APITimeoutError),
        (Disconnect(), openai.APIConnectionError),
        (Raw("<h1>Bad gateway</h1>", status=502), openai.InternalServerError),
    ],
)
def test_a_fault_reaches_the_client(model, fault, error):
    model.script = [fault]

    with openai_client(model) as client, pytest.raises(error) as caught:
        ask(client, timeout=0.1 if isinstance(fault, Hang) else 60)

    assert caught.type is error


def test_malformed_arguments_are_sent_as_they_are(model):
    model.script = [Call("lookup", '{"id": ')]

    with openai_client(model) as client:
        assert ask(client).choices[0].message.tool_calls[0].function.arguments == '{"id": '


def test_a_chat_only_server_refuses_responses_and_keeps_the_connection(model):
    model.wires = {"chat"}

    with openai_client(model) as client:
        with pytest.raises(openai.NotFoundError):
            client.responses.create(model="m", input="hi")
        assert ask(client).choices[0].message.content == "done"

    assert [request.status for request in model.requests] == [404, 200]
    assert model.connections == 1


def test_requests_past_the_rate_limit_get_429(model):
    model.rate_limit = 0

    with openai_client(model) as client:
        with pytest.raises(openai.RateLimitError):
            ask(client)
        model.rate_limit = 1
        assert ask(client).choices[0].message.content == "done"


def test_hundreds_of_requests_hang_at_once_until_the_server_stops():
    with httpx2.Client(limits=httpx2.Limits(), timeout=60) as client, ThreadPoolExecutor(256) as pool:
        with ScriptedModel([Hang()]) as model:
            post = partial(client.post, f"{model.url}/v1/responses", json={"model": "m", "input": "hi"})
            pending = [pool.submit(post) for _ in range(256)]
            while len(model.requests) < 256 and not any(future.done() for future in pending):
                time.sleep(0.01)

        assert (model.peak_in_flight, model.connections) == (256, 256)
        assert all(isinstance(future.exception(), httpx2.TransportError) for future in pending)


def test_verdicts_come_as_text_or_through_the_output_tool(model):
    model.script = partial(verdicts, passed=lambda id: id == "r1")
    rubric = "r1: polite\nr2: brief"

    with openai_client(model) as client:
        native = {"type": "json_schema", "json_schema": {"name": "verdicts", "schema": SCHEMA}}
        text = ask(client, rubric, response_format=native).choices[0].message.content
        tools = [{"type": "function", "function": {"name": "final_result", "parameters": SCHEMA}}]
        [call] = ask(client, rubric, tools=tools).choices[0].message.tool_calls

    assert (call.function.name, call.function.arguments) == ("final_result", text)
    assert {check["id"]: check["passed"] for check in json.loads(text)["checks"]} == {"r1": True, "r2": False}
    assert [request.response_schema for request in model.requests] == [SCHEMA, SCHEMA]


def test_a_script_that_raises_fails_the_test():
    with (
        pytest.raises(ZeroDivisionError),
        ScriptedModel(lambda request: 1 / 0) as model,
        openai_client(model) as client,
        pytest.raises(openai.BadRequestError, match="ZeroDivisionError"),
    ):
        ask(client)
