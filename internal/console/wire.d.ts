// The parts of /v1's JSON that the console reads. Durations are in seconds.

type Kind = "queues" | "topics";
type State = "ready" | "in_flight" | "delayed";

interface Settings {
  visibility: number;
  delay: number;
  retention: number;
  key_window: number;
  max_message_size: number;
  fifo: boolean;
  paused: boolean;
  rate: number;
  max_in_flight: number;
  backoff: number;
  max_backoff: number;
  max_attempts: number;
  dead_letter: string;
  max_messages: number;
  max_bytes: number;
  drop_unheard: boolean;
  tags: Record<string, string> | null;
}

type Counter =
  | "arrived"
  | "delivered"
  | "released"
  | "snoozed"
  | "timed_out"
  | "deleted"
  | "cancelled"
  | "purged"
  | "expired"
  | "dead_lettered"
  | "redriven"
  | "handed_out"
  | "undeliverable"
  | "dropped"
  | "damaged"
  | "stale_receipts"
  | "late_receipts"
  | "repeated_keys"
  | "refused_sends";

interface Redrive {
  to?: string;
  status: "running" | "completed" | "cancelled" | "failed";
  failure?: string;
  total: number;
  moved: number;
  skipped: number;
}

interface Info extends Record<State, number> {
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

interface Message {
  id: string;
  sequence?: number;
  body?: string;
  body_base64?: string;
  key?: string;
  group?: string;
  attributes?: Record<string, Attribute>;
  sent_at: string;
  state: State;
  attempts: number;
  deadline?: string;
  ready_at?: string;
  exhausted?: boolean;
  last_error?: string;
  source?: string;
}

interface Peeked {
  messages: Message[];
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
