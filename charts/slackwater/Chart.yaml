apiVersion: v2
name: slackwater
description: Drains spot nodes when their cloud gives notice, records hidden restarts, and keeps headroom
type: application
version: 0.1.0
appVersion: 0.1.0
# The policy that confines the agent needs 1.30.
kubeVersion: ">=1.30.0-0"
