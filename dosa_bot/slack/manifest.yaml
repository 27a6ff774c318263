# At https://api.slack.com/apps choose "Create New App", then "From a manifest", and paste this file.
# It is for Socket Mode, which needs no public address. For HTTP, see docs/slack.md.
display_information:
  name: DB Dosa
  description: Names the root cause on PostgreSQL and MySQL
  background_color: "#1f3a5f"
features:
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: dosa
    always_online: true
  slash_commands:
    - command: /dosa
      description: Ask about a database
      usage_hint: help | status [server] | locks SERVER | mute SERVER 2h | any question
      should_escape: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      # For charts, and for long tables as CSV files.
      - files:write
      # To read the thread above a mention, and to find an unfinished answer after a crash.
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      # To tell guests and externally shared channels from the rest.
      - channels:read
      - groups:read
      - im:read
      - mpim:read
      - users:read
      # To tell whether whoever presses Approve is in an approvers' group.
      - usergroups:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
      # For `alert_channels`. Elsewhere, a message that does not mention Dosa is dropped.
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
