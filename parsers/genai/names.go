package genai

// This file holds what differs between dialects only by name. The attributes' names are the cases of readSpan.

// kindOf sorts an operation's name, or the span kind of OpenInference or OpenLLMetry. It gives foreign for any other.
func kindOf(word string) spanKind {
	switch word {
	case "invoke_agent", "AGENT", "agent":
		return agentSpan
	case "invoke_workflow", "workflow",
		"invoke_swarm", "invoke_graph": // Strands
		return workflowSpan
	case "chat", "text_completion", "completion", "generate_content", "embeddings", "embedding", "LLM", "EMBEDDING",
		"acompletion", "atext_completion", "agenerate_content", "aembedding", "responses", "aresponses", // LiteLLM
		"anthropic_messages":
		return modelSpan
	case "execute_tool", "TOOL", "tool":
		return toolSpan
	case "agent_handoff":
		return handoffSpan
	case "EVALUATOR", "evaluator", "evaluate", "evaluation":
		return evaluatorSpan
	}
	return foreign
}

// handoffTool is a tool by which a framework's agent passes the conversation to another.
type handoffTool struct {
	// name is the tool's. Without an argument it is only the start, and the receiver's name is the rest.
	name string
	// argument names the receiver.
	argument string
}

// handoffTools are tried in order. A call of one is a delegation only if a run of the agent that it names follows.
var handoffTools = []handoffTool{
	{"handoff_to_agent", "agent_name"},  // Strands' swarm
	{"transfer_to_agent", "agent_name"}, // ADK
	{"handoff", "to_agent"},             // LlamaIndex
	{name: "transfer_to_"},              // AutoGen, OpenAI Agents
	{name: "handoff_to_"},               // Agent Framework
	{name: "Handoff-transfer_to_"},      // Semantic Kernel
}

// methodSuffixes are what instrumentations add to an agent's name to make that of its span.
var methodSuffixes = []string{
	".run", ".arun", ".run_stream", // Agno, smolagents
	".on_messages", ".on_messages_stream", // AutoGen
	".agent", ".workflow", // OpenLLMetry
}

// anonymousAgents are the names of agents' spans that say nothing of the agent.
var anonymousAgents = []string{"anthropic.messages.tool_runner"}
