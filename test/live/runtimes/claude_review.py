"""Has the real Claude Code client run the MCP prompt. It takes the URL and key of a model, and a server command."""

import json
import subprocess
import sys

from claude_code import COMMAND, project

url, key, server, *arguments = sys.argv[1:]
servers = json.dumps({"mcpServers": {"synapsee": {"command": server, "args": arguments}}})
allowed = "mcp__synapsee__review,mcp__synapsee__submit_review"
with project(url) as (work, env):
    command = [*COMMAND, "--mcp-config", servers, "--allowedTools", allowed, "-p", "/mcp__synapsee__review_runs 1"]
    env |= {"ANTHROPIC_API_KEY": key}
    subprocess.run(command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=True, timeout=120)
