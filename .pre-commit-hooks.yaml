- id: schemalab-lint
  name: schemalab lint
  description: Find what LLM providers would reject in JSON Schemas. It runs no code of the project.
  entry: schemalab lint --skip-others
  language: system
  files: \.(json|jsonc|jsonl|yaml|yml|curl)$
