// A block of BLOCK_SIZE threads takes TILE_SIZE columns.
#define TILE_SIZE 16
#define BLOCK_SIZE 128
