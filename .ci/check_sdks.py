"""Compares Schemalab with each provider's official SDK on a recording server: check_sdks.py BINARY.

For every scenario in tests/cases/wires.jsonl, the SDK must send the request that we send, and must
read from the scripted reply what the table expects of us. Our own replies must fit OpenAI's types.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import anthropic
import boto3
import botocore.auth
import botocore.awsrequest
import botocore.config
import botocore.credentials
import botocore.exceptions
import openai
from google import genai
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

Json = Any
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "celsius": {"type": "number"}},
    "required": ["city", "celsius"],
    "additionalProperties": False,
}
MODEL, KEY, SYSTEM, USER = "us.model-v1:0", "dummy-key-for-loopback", "Be exact.", "Zürich, 21.5 degrees."
MESSAGES = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]
PROVIDERS = {"chat": "openai", "responses": "openai-responses"}
SDK_ERRORS = (openai.APIError, anthropic.APIError, botocore.exceptions.ClientError, genai.errors.APIError)


def frame(wire: str, name: str, data: Json) -> bytes:
    payload = (data if isinstance(data, str) else json.dumps(data)).encode()
    if wire != "bedrock":
        event = f"event: {name}\n".encode() if name else b""
        return json.dumps(data, indent=1).encode() + b"\n" if name == "unframed" else event + b"data: " + payload + b"\n\n"
    kind = "exception" if name.endswith("Exception") else "event"
    pairs = [(":message-type", kind), (f":{kind}-type", name), (":content-type", "application/json")]
    headers = b"".join(bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode() for key, value in pairs)
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


class Recorder(BaseHTTPRequestHandler):
    row: Json = None
    streams = False
    seen: list[Json] = []

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers["content-length"]))
        self.seen.append({"path": self.path, "headers": {key.lower(): value for key, value in self.headers.items()}, "raw": raw})
        row, kind = self.row, "application/json"
        if self.streams:
            kind = "application/vnd.amazon.eventstream" if row["wire"] == "bedrock" else "text/event-stream"
        body = b"".join(frame(row["wire"], *event) for event in row["events"]) if self.streams else json.dumps(row["body"]).encode()
        self.send_response(row.get("status", 200))
        for name, value in {"content-type": kind, "content-length": str(len(body)), **row.get("headers", {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


# Each of these makes the call through its SDK, and gives the answer and the stop reason that it read.


def chat(url: str, tool: bool, stream: bool) -> tuple[str, str]:
    ask: Json = {"model": MODEL, "messages": MESSAGES, "max_completion_tokens": 64, "reasoning_effort": "low"}
    if tool:
        ask["tools"] = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
        ask["tool_choice"] = {"type": "function", "function": {"name": "weather"}}
    else:
        ask["response_format"] = {"type": "json_schema", "json_schema": {"name": "weather", "strict": True, "schema": SCHEMA}}
    create = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0).chat.completions.create
    chunks = create(**ask, stream=True, stream_options={"include_usage": True}) if stream else [create(**ask, stream=False)]
    choices = [chunk.choices[0] for chunk in chunks if chunk.choices]
    parts = [choice.delta if stream else choice.message for choice in choices]
    return "".join(part.tool_calls[0].function.arguments if part.tool_calls else part.content or "" for part in parts), choices[-1].finish_reason


def responses(url: str, tool: bool, stream: bool) -> tuple[str, str]:
    ask: Json = {"model": MODEL, "input": MESSAGES, "max_output_tokens": 64, "reasoning": {"effort": "low"}, "store": False}
    if tool:
        ask["tools"] = [{"type": "function", "name": "weather", "strict": False, "parameters": SCHEMA}]
        ask["tool_choice"] = {"type": "function", "name": "weather"}
    else:
        ask["text"] = {"format": {"type": "json_schema", "name": "weather", "strict": True, "schema": SCHEMA}}
    create = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0).responses.create
    last = list(create(**ask, stream=True))[-1] if stream else None
    if last and last.type == "error":
        raise RuntimeError(last.message)
    reply = last.response if last else create(**ask, stream=False)
    return reply.output[-1].arguments if tool else reply.output_text, reply.incomplete_details.reason if reply.incomplete_details else reply.status


def bedrock(url: str, tool: bool, stream: bool) -> tuple[str, str]:
    ask: Json = {"modelId": MODEL, "system": [{"text": SYSTEM}], "messages": [{"role": "user", "content": [{"text": USER}]}]}
    ask |= {"inferenceConfig": {"maxTokens": 64}, "outputConfig": {"effort": "low"}}
    if tool:
        ask["toolConfig"] = {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}], "toolChoice": {"tool": {"name": "weather"}}}
    else:
        schema = {"name": "weather", "schema": json.dumps(SCHEMA, separators=(",", ":"))}
        ask["outputConfig"]["textFormat"] = {"type": "json_schema", "structure": {"jsonSchema": schema}}
    client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, config=botocore.config.Config(retries={"total_max_attempts": 1}))
    if stream:
        events = list(client.converse_stream(**ask)["stream"])
        deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
        return "".join(delta.get("text") or delta.get("toolUse", {}).get("input", "") for delta in deltas), events[-2]["messageStop"]["stopReason"]
    reply = client.converse(**ask)
    block = reply["output"]["message"]["content"][-1]
    return compact(block["toolUse"]["input"]) if tool else block["text"], reply["stopReason"]


def claude(url: str, tool: bool, stream: bool) -> tuple[str, str]:
    ask: Json = {"model": MODEL, "max_tokens": 64, "system": SYSTEM, "messages": MESSAGES[1:], "output_config": {"effort": "low"}}
    if tool:
        ask |= {"tools": [{"name": "weather", "input_schema": SCHEMA}], "tool_choice": {"type": "tool", "name": "weather"}}
    else:
        ask["output_config"]["format"] = {"type": "json_schema", "schema": SCHEMA}
    messages = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0).messages
    if stream:
        with messages.stream(**ask) as events:
            reply = events.get_final_message()
    else:
        reply = messages.create(**ask, stream=False)
    return compact(reply.content[-1].input) if tool else reply.content[-1].text, reply.stop_reason


def gemini(url: str, tool: bool, stream: bool) -> tuple[str, str]:
    config: Json = {"system_instruction": {"parts": [{"text": SYSTEM}]}, "max_output_tokens": 64, "thinking_config": {"thinking_level": "LOW"}}
    if tool:
        config["tools"] = [{"function_declarations": [{"name": "weather", "parameters_json_schema": SCHEMA}]}]
        config["tool_config"] = {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["weather"]}}
    else:
        config |= {"response_mime_type": "application/json", "response_json_schema": SCHEMA}
    client = genai.Client(api_key=KEY, http_options={"base_url": url.removesuffix("/v1beta"), "api_version": "v1beta"})
    ask: Json = {"model": "gemini-test", "contents": USER, "config": config}
    chunks = list(client.models.generate_content_stream(**ask)) if stream else [client.models.generate_content(**ask)]
    if not chunks[-1].candidates:
        return "", chunks[-1].prompt_feedback.block_reason.value
    parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts if not part.thought]
    return "".join(compact(part.function_call.args) if part.function_call else part.text for part in parts), chunks[-1].candidates[0].finish_reason.value


SDKS = {"chat": chat, "responses": responses, "bedrock": bedrock, "anthropic": claude, "gemini": gemini}


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def comparable(seen: Json) -> Json:
    # Google's JSON takes a field in either spelling, and its SDK leaves these two in snake case.
    text = seen["raw"].decode().replace("thinking_level", "thinkingLevel").replace("parameters_json_schema", "parametersJsonSchema")
    # botocore sends an API key only over HTTPS, so its signature is compared apart.
    names = () if "/converse" in seen["path"] else ("authorization", "x-goog-api-key", "anthropic-version")
    return seen["path"], json.loads(text), [seen["headers"].get(name) for name in names]


def send(binary: str, wire: str, url: str, flags: list[str], variables: dict[str, str]) -> Json:
    route = ["--provider", PROVIDERS.get(wire, wire), "--base-url", url, "--price", "0,0", "--model", "gemini-test" if wire == "gemini" else MODEL]
    request = ["weather.json", "--system", SYSTEM, "--prompt", USER, "--max-tokens", "64", "--effort", "low"]
    environment = {"HOME": os.getcwd(), "SCHEMALAB_HOME": "data", **variables}
    return json.loads(subprocess.run([binary, "send", "--json", *request, *route, *flags], env=environment, capture_output=True).stdout)


def check(binary: str, url: str, row: Json, stream: bool) -> None:
    wire, expected, tool = row["wire"], row["expect"], row["scenario"] == "tool"
    url += "/v1beta" if wire == "gemini" else ""
    Recorder.row, Recorder.streams = row, stream
    try:
        answer, reason = SDKS[wire](url, tool, stream)
        assert (answer, reason) == (expected.get("answer", answer), expected["provider_stop_reason"]), (answer, reason)
    except (*SDK_ERRORS, RuntimeError) as error:
        assert expected["status"] == 502, error
    theirs = comparable(Recorder.seen[-1])
    flags = ["--key-env", "KEY"] + ["--stream"] * stream + ["--format", "tool"] * tool
    ours = send(binary, wire, url, flags, {"KEY": KEY})
    assert comparable(Recorder.seen[-1]) == theirs, f"we send {comparable(Recorder.seen[-1])}\nthe SDK sends {theirs}"
    if expected["status"] == 200:
        ChatCompletion.model_validate(ours["body"])
        Response.model_validate(send(binary, wire, url, [*flags, "--envelope", "responses"], {"KEY": KEY})["body"])


def check_signature(binary: str, url: str, row: Json) -> None:
    Recorder.row, Recorder.streams = row, False
    send(binary, "bedrock", url, [], {"AWS_ACCESS_KEY_ID": "TESTKEYID", "AWS_SECRET_ACCESS_KEY": "testsecret", "AWS_REGION": "eu-west-3"})
    seen = Recorder.seen[-1]
    headers = {name: seen["headers"][name] for name in ("content-type", "host", "x-amz-date")}
    request = botocore.awsrequest.AWSRequest("POST", url + seen["path"], headers, seen["raw"])
    request.context["timestamp"] = headers["x-amz-date"]
    signer = botocore.auth.SigV4Auth(botocore.credentials.Credentials("TESTKEYID", "testsecret"), "bedrock", "eu-west-3")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    assert seen["headers"]["authorization"].endswith(f"Signature={signature}"), seen["headers"]["authorization"]


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    rows = [json.loads(line) for line in (Path(__file__).parent.parent / "tests/cases/wires.jsonl").read_text().splitlines()]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Recorder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, checked = f"http://127.0.0.1:{server.server_port}", 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(HOME=folder, AWS_ACCESS_KEY_ID="TESTKEYID", AWS_SECRET_ACCESS_KEY=KEY, AWS_EC2_METADATA_DISABLED="true")
        Path("weather.json").write_text(json.dumps(SCHEMA))
        for row in rows:
            for stream in [stream for stream, key in ((False, "body"), (True, "events")) if key in row]:
                try:
                    check(binary, url, row, stream)
                except Exception as error:
                    raise SystemExit(f"{row['scenario']} on {row['wire']}, stream={stream}: {error!r}") from error
                checked += 1
        check_signature(binary, url, next(row for row in rows if row["wire"] == "bedrock"))
    print(f"The SDKs agree on {checked} calls, and botocore computes our signature.")


if __name__ == "__main__":
    main()
