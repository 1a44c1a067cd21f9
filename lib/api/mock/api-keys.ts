// The request types that the mock cluster's controls take, under librdkafka's names.

/** The key of Produce requests. */
export const RD_KAFKAP_Produce = 0;
/** The key of Fetch requests. */
export const RD_KAFKAP_Fetch = 1;
/** The key of ListOffsets requests. */
export const RD_KAFKAP_ListOffsets = 2;
/** The key of Metadata requests. */
export const RD_KAFKAP_Metadata = 3;
/** The key of FindCoordinator requests. */
export const RD_KAFKAP_FindCoordinator = 10;
/** The key of SaslHandshake requests. */
export const RD_KAFKAP_SaslHandshake = 17;
/** The key of ApiVersions requests. */
export const RD_KAFKAP_ApiVersion = 18;
/** The key of CreateTopics requests. */
export const RD_KAFKAP_CreateTopics = 19;
/** The key of DeleteTopics requests. */
export const RD_KAFKAP_DeleteTopics = 20;
/** The key of InitProducerId requests. */
export const RD_KAFKAP_InitProducerId = 22;
/** The key of AddPartitionsToTxn requests. */
export const RD_KAFKAP_AddPartitionsToTxn = 24;
/** The key of AddOffsetsToTxn requests. */
export const RD_KAFKAP_AddOffsetsToTxn = 25;
/** The key of EndTxn requests. */
export const RD_KAFKAP_EndTxn = 26;
/** The key of TxnOffsetCommit requests. */
export const RD_KAFKAP_TxnOffsetCommit = 28;
/** The key of SaslAuthenticate requests. */
export const RD_KAFKAP_SaslAuthenticate = 36;
/** The key of CreatePartitions requests. */
export const RD_KAFKAP_CreatePartitions = 37;
