- id: twinrun-explore
  name: twinrun explore
  description: Finds where a BPMN model sticks or raises an incident
  language: python
  entry: twinrun explore
  # A change to one file can break its callers, so all are explored.
  args: [.]
  pass_filenames: false
  files: (\.bpmn|\.bpmn20\.xml|\.dmn|\.form|twinrun(-accepted)?\.toml)$
