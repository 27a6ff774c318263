"""What the assistant and Dosa's own MCP servers add to MCP.

Any client gets a tool's result as compact text, once. The assistant also asks, in the request's `_meta`,
for the same result as events, which go to people without passing through the model. An event that
should not wait for the rest also travels ahead, as the message of a progress notification.
"""

# Request `_meta`
LANGUAGE = "dosa/language"  # "ko" or "en": the language of the events. The text is always English.
WANT_EVENTS = "dosa/want_events"
WITHHOLD_ROWS = "dosa/withhold_rows"  # True treats the server as `read_rows: false` for this call
HIDDEN_SERVERS = "dosa/hidden_servers"  # Names that this asker may not learn of: left out of every list

# Result `_meta`: every event of the call in order, including those that were sent ahead
EVENTS = "dosa/events"

# A resource of the perf server: a JSON list of {"name", "engines", "description": {"ko", "en"}}
REPORTS_URI = "dosa://reports"
