package lab

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// sendEvents writes server-sent events, each named for its type if it has one.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// sendFailure words an error as OpenAI does, which Anthropic's shape also fits.
func sendFailure(w http.ResponseWriter, reply Reply, overflow string) {
	failure := object{"type": "api_error", "message": "The server had an error"}
	switch {
	case reply.message != "":
		failure = object{"type": "invalid_request_error", "message": reply.message}
	case reply.overflow:
		failure = object{"type": "invalid_request_error", "code": "context_length_exceeded", "message": overflow}
	case !reply.resetAt.IsZero():
		failure["type"], failure["resets_at"] = "usage_limit_reached", reply.resetAt.Unix()
		failure["message"] = "The usage limit has been reached"
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Until(reply.resetAt).Seconds())))
	case reply.status == http.StatusTooManyRequests:
		failure["type"], failure["message"] = "rate_limit_error", "Rate limit reached for requests"
	case reply.status == http.StatusUnauthorized:
		failure["type"], failure["message"] = "authentication_error", "Incorrect API key provided"
	}
	if reply.status >= http.StatusInternalServerError {
		w.Header().Set("Retry-After-Ms", "1") // so that a program soon runs out of retries
	}
	sendJSON(w, reply.status, object{"type": "error", "error": failure})
}

func answerMessages(w http.ResponseWriter, request Request, reply Reply) {
	if !reply.resetAt.IsZero() {
		const limit = "anthropic-ratelimit-unified-"
		w.Header().Set(limit+"status", "rejected")
		w.Header().Set(limit+"representative-claim", "five_hour")
		w.Header().Set(limit+"reset", strconv.FormatInt(reply.resetAt.Unix(), 10))
	}
	if reply.status != 0 {
		sendFailure(w, reply, "prompt is too long: 1200000 tokens > 1000000 maximum")
		return
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.text}, "end_turn"
	if reply.tools != nil {
		tool := reply.tool(request.Tools)
		block = object{"type": "tool_use", "id": newID("toolu_"), "name": tool.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(tool.input)}, "tool_use"
	}
	sendEvents(w,
		object{"type": "message_start", "message": object{
			"id": newID("msg_"), "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
			"usage": object{"input_tokens": inputTokens + reply.more, "output_tokens": 1},
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta})
	if reply.cut {
		return
	}
	sendEvents(w,
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		object{"type": "message_stop"})
}

// answerResponses calls tools as Codex's default model does: from JavaScript.
func answerResponses(w http.ResponseWriter, _ Request, reply Reply) {
	id := newID("resp_")
	created := object{"type": "response.created", "response": object{"id": id}}
	if reply.overflow {
		failure := object{"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
		sendEvents(w, created, object{"type": "response.failed", "response": object{"id": id, "error": failure}})
		return
	}
	if !reply.resetAt.IsZero() {
		const limit = "x-codex-primary-"
		w.Header().Set(limit+"used-percent", "100")
		w.Header().Set(limit+"window-minutes", "300")
		w.Header().Set(limit+"reset-at", strconv.FormatInt(reply.resetAt.Unix(), 10))
	}
	if reply.status != 0 {
		sendFailure(w, reply, "")
		return
	}
	if reply.cut {
		sendEvents(w, created)
		return
	}
	item := object{"type": "message", "role": "assistant", "id": newID("msg_"), "content": []object{{"type": "output_text", "text": reply.text}}}
	if reply.tools != nil {
		tool := reply.tool([]string{"apply_patch", "exec_command"})
		code := fmt.Sprintf("text(await tools.%s(%s))", tool.name, tool.input)
		item = object{"type": "custom_tool_call", "name": "exec", "call_id": newID("call_"), "input": code}
		if namespace, name, ok := strings.Cut(tool.name, "/"); ok { // these are not offered to JavaScript
			item = object{"type": "function_call", "namespace": namespace, "name": name, "call_id": newID("call_"), "arguments": string(tool.input)}
		}
	}
	usage := object{"input_tokens": inputTokens + reply.more, "output_tokens": outputTokens, "total_tokens": ReplyTokens + reply.more}
	sendEvents(w, created,
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}

func answerChat(w http.ResponseWriter, request Request, reply Reply) {
	if reply.status != 0 {
		sendFailure(w, reply, "This model's maximum context length is 1000 tokens. However, you requested 2000 tokens.")
		return
	}
	delta, finish := object{"role": "assistant", "content": reply.text}, "stop"
	if reply.cut {
		sendEvents(w, object{"id": newID("chat_"), "choices": []object{{"index": 0, "delta": delta}}})
		return
	}
	if reply.tools != nil {
		tool := reply.tool(request.Tools)
		function := object{"name": tool.name, "arguments": string(tool.input)}
		delta["tool_calls"] = []object{{"index": 0, "id": newID("call_"), "type": "function", "function": function}}
		finish = "tool_calls"
	}
	sendEvents(w, object{
		"id": newID("chat_"), "object": "chat.completion.chunk", "model": request.Model,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": inputTokens + reply.more, "completion_tokens": outputTokens, "total_tokens": ReplyTokens + reply.more},
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func answerGemini(w http.ResponseWriter, request Request, reply Reply) {
	if reply.status != 0 {
		sendJSON(w, reply.status, object{"error": object{"code": reply.status, "message": cmp.Or(reply.message, http.StatusText(reply.status))}})
		return
	}
	part := object{"text": reply.text}
	if reply.tools != nil {
		tool := reply.tool(request.Tools)
		part = object{"functionCall": object{"name": tool.name, "args": tool.input}}
	}
	response := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": inputTokens + reply.more, "candidatesTokenCount": outputTokens, "totalTokenCount": ReplyTokens + reply.more},
	}
	if reply.cut {
		response = object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}}
	}
	if request.stream {
		sendEvents(w, response)
	} else {
		sendJSON(w, http.StatusOK, response)
	}
}
