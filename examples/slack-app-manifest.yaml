# At https://api.slack.com/apps choose Create New App, From a manifest, and paste this. See docs/slack.md.
display_information:
  name: moodwire
  description: Tells the team when someone in a channel needs a person.
features:
  bot_user:
    display_name: moodwire
oauth_config:
  scopes:
    bot:
      - channels:history # messages of the public channels that it is invited to
      - groups:history # and of the private ones
      - channels:read # their names, and which to catch up on
      - groups:read
      - users:read # members' names
      - incoming-webhook # to post alerts, in a channel that you pick
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
