/** A message. */
export type rd_kafka_message_t = object;
