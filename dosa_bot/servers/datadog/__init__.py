"""The Datadog MCP server: metrics, monitors, downtimes and dashboards."""
