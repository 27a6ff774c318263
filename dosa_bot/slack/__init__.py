"""The Slack front end: it turns what people type into questions, and draws the events of each answer."""
