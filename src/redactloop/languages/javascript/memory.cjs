// Test runners ask for their use of memory. Node reads that in /proc, which is closed to them.
"use strict";
const { getHeapStatistics } = require("node:v8");

const rss = () => process.resourceUsage().maxRSS * 1024;

function memoryUsage() {
  const heap = getHeapStatistics();
  const sizes = { heapTotal: heap.total_heap_size, heapUsed: heap.used_heap_size };
  return { rss: rss(), ...sizes, external: heap.external_memory, arrayBuffers: 0 };
}

process.memoryUsage = Object.assign(memoryUsage, { rss });
