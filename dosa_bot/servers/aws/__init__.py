"""The DB AWS MCP server. It only reads."""
