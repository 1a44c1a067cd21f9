// A broker that acknowledges and discards, spending as little CPU as it can.
//
//   discard_broker PARTITIONS REPLY_DELAY_MS [stall]
//
// It prints its port, serves until standard input ends, then prints what it counted. With `stall`
// it stops reading after the first record, until a line arrives on standard input.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "discard_wire.h"

namespace shim::bench {
namespace {

constexpr int kPartitionsMax = 10'000;
constexpr int kNodeId = 1;
constexpr int kUnsupportedVersion = 35;
constexpr int kBatchHeaderBytes = 61;

enum ApiKey { kProduce = 0, kMetadata = 3, kApiVersions = 18, kInitProducerId = 22 };

struct Api {
  int key, version_min, version_max, first_flexible;
};

// Fetch (1), FindCoordinator (10) and Produce below 3 are never served. librdkafka decides from
// them which record format and codecs it may use.
constexpr Api kApis[] = {{kProduce, 0, 12, 9}, {1, 4, 12, 12},          {kMetadata, 4, 13, 9},
                         {10, 0, 4, 3},        {kApiVersions, 0, 3, 3}, {kInitProducerId, 0, 5, 2}};

// Shared by every connection's thread.
struct Cluster {
  int port = 0;
  int partitions = 0;
  std::chrono::milliseconds reply_delay{};
  std::atomic<bool> stalling{false};
  std::atomic<int64_t> records{0};
  std::atomic<int64_t> batch_bytes{0};
  std::atomic<int64_t> producer_ids{0};
  std::atomic<int64_t> next_offsets[kPartitionsMax]{};
};

void answer_api_versions(Wire& wire, int version, int error) {
  wire.put<int16_t>(error);
  wire.put_count(std::size(kApis));
  for (const Api& api : kApis) {
    wire.put<int16_t>(api.key);
    wire.put<int16_t>(api.version_min);
    wire.put<int16_t>(api.version_max);
    wire.put_tags();
  }
  if (version >= 1) wire.put<int32_t>(0);  // Throttle time.
}

void put_partition(Wire& wire, int version, int partition) {
  wire.put<int16_t>(0);
  wire.put<int32_t>(partition);
  wire.put<int32_t>(kNodeId);
  if (version >= 7) wire.put<int32_t>(0);  // Leader epoch.
  for (int list = 0; list < 2; list++) {   // Replicas, then those in sync.
    wire.put_count(1);
    wire.put<int32_t>(kNodeId);
  }
  if (version >= 5) wire.put_count(0);  // Offline replicas.
  wire.put_tags();
}

void answer_metadata(Wire& wire, int version, const Cluster& cluster) {
  std::vector<std::string> topics;
  for (int64_t left = wire.get_count(); left > 0; left--) {
    if (version >= 10) wire.skip(16);  // Topic id.
    topics.push_back(wire.get_string());
    wire.skip_tags();
  }
  wire.put<int32_t>(0);  // Throttle time.
  wire.put_count(1);
  wire.put<int32_t>(kNodeId);
  wire.put_string("127.0.0.1");
  wire.put<int32_t>(cluster.port);
  wire.put_null_string();  // Rack.
  wire.put_tags();
  wire.put_string("discard");  // Cluster id.
  wire.put<int32_t>(kNodeId);  // Controller.
  wire.put_count(topics.size());
  for (const std::string& topic : topics) {
    wire.put<int16_t>(0);
    wire.put_string(topic);
    if (version >= 10) {  // Topic id.
      wire.put<int64_t>(1);
      wire.put<int64_t>(std::hash<std::string>{}(topic));
    }
    wire.put<int8_t>(0);  // Not internal.
    wire.put_count(cluster.partitions);
    for (int i = 0; i < cluster.partitions; i++) put_partition(wire, version, i);
    if (version >= 8) wire.put<int32_t>(INT32_MIN);  // Authorized operations: not asked for.
    wire.put_tags();
  }
  if (version >= 8 && version <= 10) wire.put<int32_t>(INT32_MIN);
  if (version >= 13) wire.put<int16_t>(0);
}

void answer_init_producer_id(Wire& wire, Cluster& cluster) {
  wire.put<int32_t>(0);  // Throttle time.
  wire.put<int16_t>(0);
  wire.put<int64_t>(++cluster.producer_ids);
  wire.put<int16_t>(0);  // Epoch.
}

// Returns the number of records, going by the batch headers alone.
int64_t discard_batches(Wire& wire, int64_t bytes) {
  int64_t records = 0;
  while (bytes > 0) {
    wire.skip(8);  // Base offset.
    const int64_t size = 12 + int64_t{wire.get<int32_t>()};
    if (size < kBatchHeaderBytes || size > bytes) throw Malformed{"a batch's length is wrong"};
    wire.skip(kBatchHeaderBytes - 16);
    records += wire.get<int32_t>();
    wire.skip(size - kBatchHeaderBytes);
    bytes -= size;
  }
  return records;
}

void answer_partition(Wire& wire, int version, Cluster& cluster) {
  const int partition = wire.get<int32_t>();
  if (partition < 0 || partition >= cluster.partitions) throw Malformed{"no such partition"};
  const int64_t bytes = wire.get_count();
  const int64_t records = discard_batches(wire, bytes);
  wire.skip_tags();
  cluster.records += records;
  cluster.batch_bytes += bytes;

  wire.put<int32_t>(partition);
  wire.put<int16_t>(0);
  wire.put<int64_t>(cluster.next_offsets[partition].fetch_add(records));
  wire.put<int64_t>(-1);                   // Log append time.
  if (version >= 5) wire.put<int64_t>(0);  // Log start offset.
  if (version >= 8) {                      // Record errors and their summary.
    wire.put_count(0);
    wire.put_null_string();
  }
  wire.put_tags();
}

void answer_produce(Wire& wire, int version, Cluster& cluster) {
  if (version < 3) throw Malformed{"Produce below version 3"};
  wire.get_string();  // Transactional id.
  if (wire.get<int16_t>() == 0) throw Malformed{"acks=0 is not served"};
  wire.skip(4);  // Timeout.
  const int64_t topics = wire.get_count();
  wire.put_count(topics);
  for (int64_t topic = 0; topic < topics; topic++) {
    wire.put_string(wire.get_string());
    const int64_t partitions = wire.get_count();
    wire.put_count(partitions);
    for (int64_t i = 0; i < partitions; i++) answer_partition(wire, version, cluster);
    wire.skip_tags();
    wire.put_tags();
  }
  wire.put<int32_t>(0);  // Throttle time.
}

void answer_request(Wire& wire, Cluster& cluster) {
  wire.begin_exchange();
  const int key = wire.get<int16_t>();
  const int version = wire.get<int16_t>();
  wire.put<int32_t>(wire.get<int32_t>());  // Correlation id.
  wire.get_string();                       // Client id, never in the compact form.

  const Api* api = std::ranges::find(kApis, key, &Api::key);
  if (api == std::end(kApis)) throw Malformed{"an API that was not offered"};
  if (version < api->version_min || version > api->version_max) {
    if (key != kApiVersions) throw Malformed{"a version that was not offered"};
    answer_api_versions(wire, 0, kUnsupportedVersion);
    return wire.end_exchange();
  }
  wire.set_flexible(version >= api->first_flexible);
  wire.skip_tags();
  if (key != kApiVersions) wire.put_tags();

  if (key == kProduce) {
    answer_produce(wire, version, cluster);
  } else if (key == kMetadata) {
    answer_metadata(wire, version, cluster);
  } else if (key == kApiVersions) {
    answer_api_versions(wire, version, 0);
  } else if (key == kInitProducerId) {
    answer_init_producer_id(wire, cluster);
  } else {
    throw Malformed{"an API that is offered but not served"};
  }
  wire.put_tags();
  wire.end_exchange();
}

void serve(int socket, Cluster& cluster) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  Wire wire{socket, cluster.reply_delay};
  try {
    for (;;) {
      answer_request(wire, cluster);
      if (cluster.stalling && cluster.records > 0) {
        wire.flush();
        cluster.stalling.wait(true);
      }
    }
  } catch (const Malformed& malformed) {
    std::fprintf(stderr, "discard_broker: closing a connection: %s\n", malformed.reason);
  } catch (const Closed&) {
    // How every client leaves.
  }
  close(socket);
}

// Returns the listening socket, or -1.
int listen_on_loopback(int& port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, generic, size) || listen(listener, 64)) return -1;
  if (getsockname(listener, generic, &size)) return -1;
  port = ntohs(address.sin_port);
  return listener;
}

int run(int argc, char** argv) {
  static Cluster cluster;
  cluster.partitions = argc > 2 ? std::atoi(argv[1]) : 0;
  cluster.stalling = argc > 3;
  if (cluster.partitions < 1 || cluster.partitions > kPartitionsMax) {
    std::fprintf(stderr, "usage: discard_broker PARTITIONS (1 to %d) REPLY_DELAY_MS [stall]\n",
                 kPartitionsMax);
    return 2;
  }
  cluster.reply_delay = std::chrono::milliseconds(std::atoi(argv[2]));
  const int listener = listen_on_loopback(cluster.port);
  if (listener < 0) {
    std::perror("discard_broker: listen");
    return 1;
  }
  std::thread([listener] {
    for (int socket; (socket = accept(listener, nullptr, nullptr)) >= 0;) {
      std::thread(serve, socket, std::ref(cluster)).detach();
    }
  }).detach();
  std::printf("%d\n", cluster.port);
  std::fflush(stdout);

  while (std::getchar() != EOF) {
    cluster.stalling = false;
    cluster.stalling.notify_all();
  }
  std::printf("{\"records\":%lld,\"batchBytes\":%lld}\n", static_cast<long long>(cluster.records),
              static_cast<long long>(cluster.batch_bytes));
  return 0;
}

}  // namespace
}  // namespace shim::bench

int main(int argc, char** argv) { return shim::bench::run(argc, argv); }
