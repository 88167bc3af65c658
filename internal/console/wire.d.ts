// The parts of /v1's JSON that the console reads. Durations are in seconds.
// The settings and counts are in tables_gen.d.ts.

type Kind = "queues" | "topics";
type State = "ready" | "in_flight" | "delayed";

interface Redrive {
  to?: string;
  status: "running" | "completed" | "cancelled" | "failed";
  failure?: string;
  total: number;
  moved: number;
  skipped: number;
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
  redrives?: Redrive[];
  topics?: string[];
  subscriptions?: string[];
  missing_queues?: string[];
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

interface Message {
  id: string;
  sequence?: number;
  body?: string;
  body_base64?: string;
  key?: string;
  group?: string;
  priority?: number;
  unique?: string;
  attributes?: Record<string, Attribute>;
  sent_at: string;
  state: State;
  attempts: number;
  deadline?: string;
  ready_at?: string;
  exhausted?: boolean;
  last_error?: string;
  source?: string;
  arrived_at?: string;
  replay_of?: string;
  tries?: Try[];
}

interface Peeked {
  messages: Message[];
  next?: string;
}

interface Group extends Record<State, number> {
  name: string;
  oldest_age: number;
  waiting_for: "" | "workers" | "rate" | "max_in_flight" | "paused" | "pause_group" | "order" | "delay";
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
}

interface Cluster {
  node: string;
  leader: string;
  term: number;
  ready: boolean;
  members: Member[];
}
