// What each call of ../src/calls.rs gives. Only the type checker reads this file.

export interface Fault {
  error: string;
  detail: string;
  hint?: string;
  argument?: string;
  line?: number;
  column?: number;
  violations?: string[];
}

export interface About {
  directory: string;
  namespace: string;
  agent: string;
  read_only: boolean;
  can_start: boolean;
}

export interface Source {
  name: string;
  predicate: string;
  pattern: string;
  root: string;
  columns: string[];
  files: number;
  facts: number;
  faults: number;
}

export interface Predicate {
  name: string;
  facts: number;
  rules: number;
  recursive: boolean;
  layers: string[];
  doc: string;
  example: string;
  sources?: Source[];
}

export interface Dispute {
  clause: string;
  reason: string;
  by: string;
  layer: string;
  owners: string[];
  directive: string;
  predicate: string;
}

export interface Schema {
  predicates: Predicate[];
  undefined: string[];
  uses: [string, string][];
  sources: Source[];
  namespaces: string[];
  disputes: Dispute[];
  warnings?: string[];
}

export interface Finding {
  code: string;
  detail: string;
  hint: string;
  file: string;
  line: number;
}

export interface Row {
  values: string[];
  constraints: string[];
}

export interface Rows {
  columns: string[];
  rows: Row[];
  exhausted: boolean;
  output: string;
  warnings: string[];
  stopped_by: Fault | null;
}

/** Where a clause is stored, and who put it there. */
export interface Origin {
  layer: string;
  file?: string;
  line?: number;
  agent?: string;
  time?: string;
  revision?: number;
  disputed?: boolean;
  text?: string | null;
}

export interface Step {
  depth: number;
  goal: string;
  by: string;
  source: Origin | null;
  elided: boolean;
  note: string;
}

export interface Explanation {
  holds: boolean;
  steps: Step[];
  near: string[];
  warnings: string[];
}

export interface Difference {
  layer: string;
  added: string[];
  removed: string[];
  omitted?: number;
  partial?: boolean;
  reordered?: boolean;
}

export interface Change extends Difference {
  revision: number;
  time: string;
  agent: string;
  note: string | null;
}

export interface Written {
  revision: number;
  /** Of the clauses added and removed. */
  count: number;
  changes: Difference[];
  hint: string;
  warnings: string[];
}

export interface Remembered {
  type: string;
  handle: string;
  /** Its clause. Empty for a constraint, which may have several. */
  stored_as: string;
  agent?: string;
  time?: string;
  has_newer?: boolean;
  [field: string]: unknown;
}

export interface Calls {
  about: About;
  start: object;
  schema: Schema;
  check: { findings: Finding[]; warnings: string[] };
  rows: Rows;
  explain: Explanation;
  history: { changes: Change[]; truncated: boolean; warnings?: string[] };
  recall: { results: Remembered[]; total: number; embedding_pending: number; warnings: string[] };
  prolog_audit: { violations: { what: string; places: { file: string; line: number | null }[] }[]; total: number };
  prolog_list_facts: { facts: string[]; truncated: boolean; details?: (Origin & { clause: string })[] };
  write: Written;
}
