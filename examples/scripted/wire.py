"""A scripted reply in each provider's wire format, with usage counted as that provider counts it."""

import json
import re
from collections.abc import Iterator

from .script import Json, Served


def words(text: str) -> list[str]:
    return re.findall(r"\s*\S+", text)


def openai_chat(served: Served, model: str, uid: str) -> Json:
    reply, usage = served.reply, served.usage
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {"id": f"call_{uid}_{i}", "type": "function", "function": {"name": c.tool, "arguments": json.dumps(c.args)}}
            for i, c in enumerate(reply.calls)
        ]
    return {
        "id": f"chatcmpl-{uid}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if reply.calls else "stop"}],
        "usage": {
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.cache_read},
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
        },
    }


def openai_chat_stream(whole: Json) -> Iterator[Json]:
    choice = whole["choices"][0]
    chunk = whole | {"object": "chat.completion.chunk", "usage": None}
    calls = [call | {"index": i} for i, call in enumerate(choice["message"].get("tool_calls", []))]
    deltas: list[Json] = [{"content": word} for word in words(choice["message"]["content"] or "")]
    for delta in deltas or [{"tool_calls": calls}]:
        yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield chunk | {"choices": [last], "usage": whole["usage"]}


def openai_response(served: Served, model: str, uid: str) -> Json:
    reply, usage = served.reply, served.usage
    output: list[Json] = [
        {
            "type": "function_call",
            "id": f"fc_{uid}_{i}",
            "call_id": f"call_{uid}_{i}",
            "name": c.tool,
            "arguments": json.dumps(c.args),
            "status": "completed",
        }
        | ({"namespace": c.namespace} if c.namespace else {})
        for i, c in enumerate(reply.calls)
    ]
    if reply.text:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": f"msg_{uid}", "role": "assistant", "status": "completed"}
        output.append(message | {"phase": "final_answer", "content": [text]})
    return {
        "id": f"resp_{uid}",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": model,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "input_tokens_details": {"cached_tokens": usage.cache_read},
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        },
    }


def openai_response_stream(whole: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(whole["output"]):
        place = {"item_id": item["id"], "output_index": index, "content_index": 0}
        begun = item | {"content": []} if "content" in item else item
        yield {"type": "response.output_item.added", "output_index": index, "item": begun}
        for part in item.get("content", []):
            for word in words(part["text"]):
                yield {"type": "response.output_text.delta", "delta": word} | place
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": whole}


def gemini(served: Served, model: str, uid: str) -> Json:
    """Gemini counts thoughts beside the candidates' tokens."""
    reply, usage = served.reply, served.usage
    parts: list[Json] = [{"functionCall": {"name": c.tool, "args": c.args}} for c in reply.calls]
    return {
        "responseId": uid,
        "modelVersion": model,
        "candidates": [
            {"content": {"role": "model", "parts": parts or [{"text": reply.text}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output - usage.reasoning,
            "thoughtsTokenCount": usage.reasoning,
            "totalTokenCount": usage.input + usage.output,
        },
    }


def gemini_stream(whole: Json) -> Iterator[Json]:
    candidate = whole["candidates"][0]
    parts = candidate["content"]["parts"]
    if "text" in parts[0]:
        for word in words(parts[0]["text"]):
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": word}]}}]}
        parts = [{"text": ""}]
    yield whole | {"candidates": [candidate | {"content": {"role": "model", "parts": parts}}]}


def anthropic_stream(served: Served, model: str, uid: str) -> Iterator[Json]:
    """Anthropic's input_tokens leaves out both cache buckets."""
    reply, usage = served.reply, served.usage
    counts = {
        "input_tokens": usage.input - usage.cache_read - usage.cache_write,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "output_tokens": 1,
    }
    message = {
        "id": f"msg_{uid}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": counts,
    }
    yield {"type": "message_start", "message": message}
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": f"toolu_{uid}_{i}", "name": c.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(c.args)},
        )
        for i, c in enumerate(reply.calls)
    ]
    if reply.text:
        blocks.insert(0, ({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": usage.output}}
    yield {"type": "message_stop"}
