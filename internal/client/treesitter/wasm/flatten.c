// Parses a file and hands the host the whole tree at once, since a call per node would cost more than the parse.
#include <stdlib.h>
#include <string.h>

#include "tree_sitter/api.h"

#define EXPORT(name) __attribute__((export_name(name)))

const TSLanguage *tree_sitter_python(void), *tree_sitter_javascript(void), *tree_sitter_typescript(void), *tree_sitter_tsx(void);

// In the order of Language in treesitter.go.
static const TSLanguage *(*const languages[])(void) = {tree_sitter_python, tree_sitter_javascript, tree_sitter_typescript, tree_sitter_tsx};

// A named node, in pre-order. Its descendants are the nodes that follow it with a greater depth.
typedef struct {
  uint16_t kind, field;
  uint32_t depth, start, end;
} Node;

static TSParser *parser;
static char *source;
static Node *nodes;
static uint32_t capacity;

EXPORT("kind_count") uint32_t kind_count(uint32_t language) { return ts_language_symbol_count(languages[language]()); }
EXPORT("field_count") uint32_t field_count(uint32_t language) { return ts_language_field_count(languages[language]()) + 1; }
EXPORT("kind_name") const char *kind_name(uint32_t language, uint32_t id) { return ts_language_symbol_name(languages[language](), id); }
EXPORT("field_name") const char *field_name(uint32_t language, uint32_t id) { return id ? ts_language_field_name_for_id(languages[language](), id) : ""; }
EXPORT("reserve") char *reserve(uint32_t size) { return source = realloc(source, size + 1); }
EXPORT("nodes") Node *result(void) { return nodes; }

static const char *read_source(void *size, uint32_t at, TSPoint point, uint32_t *count) {
  uint32_t end = *(uint32_t *)size;
  *count = at < end ? end - at : 0;
  return at < end ? source + at : "";
}

static bool out_of_fuel(TSParseState *state) { return --*(int32_t *)state->payload < 0; }

// Gives the number of nodes, or 0 if the parser has reported progress more than fuel times.
EXPORT("parse") uint32_t parse(uint32_t language, uint32_t size, int32_t fuel) {
  if (!parser) parser = ts_parser_new();
  ts_parser_set_language(parser, languages[language]());
  TSInput input = {.payload = &size, .read = read_source, .encoding = TSInputEncodingUTF8};
  TSTree *tree = ts_parser_parse_with_options(parser, NULL, input, (TSParseOptions){&fuel, out_of_fuel});
  if (!tree) return 0;

  uint32_t count = 0, depth = 0;
  TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree));
  for (;;) {
    TSNode node = ts_tree_cursor_current_node(&cursor);
    if (ts_node_is_named(node)) {
      if (count == capacity && !(nodes = realloc(nodes, (capacity = 2 * capacity + 1024) * sizeof(Node)))) abort();
      nodes[count++] = (Node){ts_node_symbol(node), ts_tree_cursor_current_field_id(&cursor), depth, ts_node_start_byte(node), ts_node_end_byte(node)};
    }
    if (ts_tree_cursor_goto_first_child(&cursor)) {
      depth++;
      continue;
    }
    while (depth > 0 && !ts_tree_cursor_goto_next_sibling(&cursor)) {
      ts_tree_cursor_goto_parent(&cursor);
      depth--;
    }
    if (depth == 0) break;
  }
  ts_tree_cursor_delete(&cursor);
  ts_tree_delete(tree);
  return count;
}
