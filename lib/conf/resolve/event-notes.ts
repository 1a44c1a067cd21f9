import { EventType } from '../../base/handles/event-handle';
import type { GlobalSettings } from '../properties/scope';
import type { ConfState } from '../state/state';

const RIVALS = [
  ['DR', EventType.Report, 'dr_msg_cb'],
  ['DR', EventType.Report, 'dr_cb'],
  ['LOG', EventType.Log, 'log_cb'],
  ['ERROR', EventType.Error, 'error_cb'],
  ['STATS', EventType.Statistics, 'stats_cb'],
  ['OAUTHBEARER_TOKEN_REFRESH', EventType.TokenRefresh, 'oauthbearer_token_refresh_cb'],
] as const;

/** A warning for each kind of event that is asked for and will not come, since a callback takes it. */
export function eventNotes(settings: GlobalSettings, { callbacks }: ConfState): string[] {
  return RIVALS.filter(([, type, name]) => settings.enabled_events & type && callbacks[name]).map(
    ([event, , name]) => `RD_KAFKA_EVENT_${event} gives no events, because ${name} is set`,
  );
}
