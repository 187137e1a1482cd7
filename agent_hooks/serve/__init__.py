"""The processes that agents talk to: the hook command, the MCP server and the gateway."""
