apiVersion: v2
name: synapsee
description: See what your AI agents did together, and why a run went wrong.
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
