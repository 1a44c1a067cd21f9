// The benchmark's runner for this package's KafkaJS interface.
import { runOn } from './kafkajs-program';

void runOn('rdkafka-shim/kafkajs');
