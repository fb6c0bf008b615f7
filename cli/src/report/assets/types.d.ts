// The page's data, as page.rs, entry.rs, twinrun's playback and twinrun-bpmn's diagram write it.

interface Page { title: string; facts: string[]; entries: Entry[]; run: Coverage | null }

interface Coverage {
  cases: number;
  median_elements: number;
  median_steps: number;
  abstained: string[];
  ended_at_known_bugs: string[];
  checks: Record<string, number>;
  checks_not_run: string[];
  features: Record<string, number>;
}

interface Entry {
  id: string;
  severity: 'problem' | 'note' | 'accepted' | 'clean';
  path: string | null;
  is_whole_file: boolean;
  processes: string[];
  group: string;
  tag: string;
  headline: string;
  subtitle: string;
  remarks: string[];
  command: string | null;
  sections: [string, string[]][];
  files: ModelFile[];
  steps: string[];
  playback: Playback | null;
  failing_step: number | null;
  place: { partition: number; position: number } | null;
}

interface ModelFile {
  name: string;
  planes: Plane[];
  findings: string[];
  unreached: string[];
  flows_with_token: string[][];
  awaited_flows: string[][];
}

interface Plane { element: string; shapes: Shape[]; edges: Edge[] }
interface Point { x: number; y: number }
interface Bounds extends Point { width: number; height: number }
interface Drawn { element: string; kind: string; name: string | null; label: Bounds | null }
interface Shape extends Drawn { bounds: Bounds; markers: string[]; is_dashed: boolean }
interface Edge extends Drawn { waypoints: Point[]; is_default: boolean }

interface Playback { frames: Frame[]; logs: Batch[][]; is_abridged: boolean }
interface Batch { position: number; step: number | null; records: string[] }
interface Spot { file: string; element: string }

interface Frame {
  step: number;
  elapsed_ms: number;
  is_idle: boolean;
  tokens: Token[];
  completed: Spot[];
  remark: string | null;
}

interface Token {
  instance: string;
  spot: Spot;
  depth: number;
  is_innermost: boolean;
  has_incident: boolean;
  waits: string[];
  variables: [string, string][];
}

type Content = Node | string | null | false | undefined;
type Attributes = Record<string, string | number>;
