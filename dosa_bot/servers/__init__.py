"""The MCP servers. Each also runs alone, through `dosa mcp`."""
