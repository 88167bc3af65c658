// The parts of /v1's JSON that the console reads. Durations are in seconds.
// The settings and counts are in tables_gen.d.ts.

type Kind = "queues" | "topics";
type State = "ready" | "in_flight" | "delayed";

type Right = "send" | "receive" | "admin" | "see";

interface Caller {
  id: string;
  rights: Partial<Record<Right, string[]>>;
}

/** A redrive or a replay. */
interface Task {
  id: string;
  to?: string;
  status: "running" | "completed" | "cancelled" | "failed";
  failure?: string;
  total: number;
  moved: number;
  skipped: number;
  started_at: string;
}

interface Finding {
  code: string;
  level: "note" | "warning" | "critical";
  title: string;
  text: string;
  advice: string;
  setting?: string;
  group?: string;
  queue?: string;
  schedule?: string;
  errors_in?: State;
}

type Rates = Record<"arrived" | "done" | "failed" | "lost", number>;

interface Endpoint {
  group?: string;
  state: "ok" | "failing" | "probing" | "gone";
  in_flight: number;
  slow?: boolean;
  failures?: number;
  failing_since?: string;
  last_error?: string;
  retry_at?: string;
}

interface Diagnosis {
  findings: Finding[];
  outlook: { code: string; text: string; window: number; rates?: Rates };
}

interface Info extends Record<State | Gauge, number> {
  name: string;
  exhausted: number;
  bytes: number;
  oldest_age: number;
  receivers: number;
  settings: Settings;
  ephemeral: boolean;
  created_at: string;
  counts: Record<Counter, number>;
  diagnosis?: Diagnosis;
  push?: { endpoints: number; endpoint?: Endpoint; failing_groups?: Endpoint[] };
  declared?: string[];
  redrives?: Task[];
  replays?: Task[];
  topics?: string[];
  subscriptions?: string[];
  missing_queues?: string[];
  url_subscriptions?: { queue: string; url: string; confirmed: boolean }[];
}

interface Listing extends Partial<Record<Kind, Info[]>> {
  next?: string;
}

type Attribute = string | { type?: string; value?: string; value_base64?: string };

interface Try {
  attempt: number;
  started_at: string;
  duration: number;
  outcome?: string;
  worker?: string;
  error?: string;
}

/** What is sent. */
interface Draft {
  body?: string;
  body_base64?: string;
  key?: string;
  group?: string;
  priority?: number;
  unique?: string;
  if_pending?: string;
  max_wait?: number;
  delay?: number;
  attributes?: Record<string, Attribute>;
}

interface Sent {
  id: string;
  repeat: boolean;
  outcome?: "stored" | "kept" | "replaced";
}

/** A purge is an entry of the history too: one with a count, and no id. */
interface Message extends Draft {
  id?: string;
  sequence?: number;
  sent_at?: string;
  state: State | "finished";
  attempts: number;
  deadline?: string;
  ready_at?: string;
  exhausted?: boolean;
  last_error?: string;
  source?: string;
  arrived_at?: string;
  replay_of?: string;
  tries?: Try[];
  outcome?: string;
  finished_at?: string;
  result?: string;
  count?: number;
}

interface Reason {
  reason: string;
  count: number;
  example?: string;
  newest_at: string;
}

interface ReasonPage {
  reasons: Reason[];
  next?: string;
}

interface Schedule {
  name: string;
  cron: string;
  zone?: string;
  catch_up: string;
  queue?: string;
  topic?: string;
  message: Draft;
  paused: boolean;
  next: string[];
  sent: number;
  skipped: number;
  failure?: string;
  declared?: string[];
}

interface SchedulePage {
  schedules: Schedule[];
  next?: string;
}

interface Peeked {
  messages: Message[];
  next?: string;
}

interface Group extends Record<State, number> {
  name: string;
  oldest_age: number;
  waiting_for: string;
  rate?: number;
  max_in_flight?: number;
  max_messages?: number;
  push_url?: string;
  push_secret?: string;
  push?: Endpoint;
  declared?: string[];
  paused?: boolean;
  paused_until?: string;
}

interface GroupPage {
  groups: Group[];
  next?: string;
}

interface Member {
  name: string;
  address: string;
  role: "leader" | "voter" | "learner" | "expected";
  reachable: boolean;
  lag: number;
  version?: string;
}

interface Cluster {
  node: string;
  leader: string;
  term: number;
  ready: boolean;
  members: Member[];
}
