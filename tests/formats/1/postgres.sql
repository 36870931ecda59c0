CREATE TABLE public._airbyte_layout (
    table_schema text NOT NULL,
    table_name text NOT NULL,
    connection_name text NOT NULL,
    stream_namespace text NOT NULL,
    stream_name text NOT NULL,
    target text NOT NULL,
    ordinal integer NOT NULL,
    definition text NOT NULL,
    settings text,
    format_version integer NOT NULL
);
CREATE TABLE public._airbyte_raw_people (
    _airbyte_ab_id uuid,
    _airbyte_data jsonb,
    _airbyte_emitted_at timestamp with time zone
);
CREATE TABLE public._airbyte_state (
    connection_name text NOT NULL,
    stream_namespace text NOT NULL,
    stream_name text NOT NULL,
    target text NOT NULL,
    state_type text NOT NULL,
    state text,
    version bigint NOT NULL,
    run_id text NOT NULL,
    last_ab_id text NOT NULL,
    left_behind integer NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    format_version integer NOT NULL
);
CREATE TABLE public.people (
    id bigint,
    at timestamp with time zone,
    "a-b" numeric,
    tags jsonb,
    _airbyte_ab_id uuid,
    _airbyte_emitted_at timestamp with time zone,
    _airbyte_normalized_at timestamp with time zone,
    _airbyte_people_hash_id text COLLATE pg_catalog."C",
    _airbyte_meta jsonb,
    _airbyte_unique_key text COLLATE pg_catalog."C"
);
CREATE TABLE public.people_scd (
    id bigint,
    at timestamp with time zone,
    "a-b" numeric,
    tags jsonb,
    _airbyte_ab_id uuid,
    _airbyte_emitted_at timestamp with time zone,
    _airbyte_normalized_at timestamp with time zone,
    _airbyte_people_hash_id text COLLATE pg_catalog."C",
    _airbyte_meta jsonb,
    _airbyte_unique_key text COLLATE pg_catalog."C",
    _airbyte_unique_key_scd text COLLATE pg_catalog."C",
    _airbyte_start_at timestamp with time zone,
    _airbyte_end_at timestamp with time zone,
    _airbyte_active_row bigint
);
CREATE TABLE public.people_tags (
    _airbyte_people_foreign_hash_id text COLLATE pg_catalog."C",
    t text,
    _airbyte_index bigint,
    _airbyte_ab_id uuid,
    _airbyte_emitted_at timestamp with time zone,
    _airbyte_normalized_at timestamp with time zone,
    _airbyte_tags_hash_id text COLLATE pg_catalog."C",
    _airbyte_meta jsonb
);
INSERT INTO public._airbyte_layout VALUES ('public', '_airbyte_raw_people', 'default', '', 'people', 'people', 0, '{"schema":"public","name":"_airbyte_raw_people","role":"raw","path":[],"parent":null,"columns":[{"name":"_airbyte_ab_id","part":"ab_id","type":"text"},{"name":"_airbyte_data","part":"data","type":"json"},{"name":"_airbyte_emitted_at","part":"emitted_at","type":"timestamp_tz"}]}', '{"mode":"history","incremental":true,"tables":"both","key":[["id"]],"cursor":["At"],"position":[["At"]],"withheld":[],"hashed":[],"hash_key_id":"","fields":[["At"],["a-b"],["id"],["tags"],["tags","t"]]}', 1);
INSERT INTO public._airbyte_layout VALUES ('public', 'people', 'default', '', 'people', 'people', 1, '{"schema":"public","name":"people","role":"final","path":[],"parent":null,"columns":[{"name":"id","part":"field","type":"integer","path":["id"]},{"name":"at","part":"field","type":"timestamp_tz","path":["At"]},{"name":"a-b","part":"field","type":"number","path":["a-b"]},{"name":"tags","part":"field","type":"json","path":["tags"]},{"name":"_airbyte_ab_id","part":"ab_id","type":"text"},{"name":"_airbyte_emitted_at","part":"emitted_at","type":"timestamp_tz"},{"name":"_airbyte_normalized_at","part":"normalized_at","type":"timestamp_tz"},{"name":"_airbyte_people_hash_id","part":"hash","type":"text"},{"name":"_airbyte_meta","part":"meta","type":"json"},{"name":"_airbyte_unique_key","part":"unique_key","type":"text"}]}', NULL, 1);
INSERT INTO public._airbyte_layout VALUES ('public', 'people_scd', 'default', '', 'people', 'people', 2, '{"schema":"public","name":"people_scd","role":"history","path":[],"parent":null,"columns":[{"name":"id","part":"field","type":"integer","path":["id"]},{"name":"at","part":"field","type":"timestamp_tz","path":["At"]},{"name":"a-b","part":"field","type":"number","path":["a-b"]},{"name":"tags","part":"field","type":"json","path":["tags"]},{"name":"_airbyte_ab_id","part":"ab_id","type":"text"},{"name":"_airbyte_emitted_at","part":"emitted_at","type":"timestamp_tz"},{"name":"_airbyte_normalized_at","part":"normalized_at","type":"timestamp_tz"},{"name":"_airbyte_people_hash_id","part":"hash","type":"text"},{"name":"_airbyte_meta","part":"meta","type":"json"},{"name":"_airbyte_unique_key","part":"unique_key","type":"text"},{"name":"_airbyte_unique_key_scd","part":"unique_key_scd","type":"text"},{"name":"_airbyte_start_at","part":"start_at","type":"timestamp_tz"},{"name":"_airbyte_end_at","part":"end_at","type":"timestamp_tz"},{"name":"_airbyte_active_row","part":"active_row","type":"integer"}]}', NULL, 1);
INSERT INTO public._airbyte_layout VALUES ('public', 'people_tags', 'default', '', 'people', 'people', 3, '{"schema":"public","name":"people_tags","role":"child","path":["tags"],"parent":"people","columns":[{"name":"_airbyte_people_foreign_hash_id","part":"parent_hash","type":"text"},{"name":"t","part":"field","type":"text","path":["t"]},{"name":"_airbyte_index","part":"index","type":"integer"},{"name":"_airbyte_ab_id","part":"ab_id","type":"text"},{"name":"_airbyte_emitted_at","part":"emitted_at","type":"timestamp_tz"},{"name":"_airbyte_normalized_at","part":"normalized_at","type":"timestamp_tz"},{"name":"_airbyte_tags_hash_id","part":"hash","type":"text"},{"name":"_airbyte_meta","part":"meta","type":"json"}]}', NULL, 1);
INSERT INTO public._airbyte_raw_people VALUES ('01a2ac10-dcf1-7eff-82e7-02d9c35273b3', '{"At": "2024-01-01T00:00:00Z", "id": 1, "a-b": -1.5, "tags": [{"t": "x"}]}', '2023-11-14 22:13:20+00');
INSERT INTO public._airbyte_state VALUES ('default', '', 'people', 'public.people', 'STREAM', '1', 1, 'c62c80ed3b1ed68e', '01a2ac10-dcf1-7eff-82e7-02d9c35273b3', 0, '2026-12-25 07:18:36.032+00', 1);
INSERT INTO public.people VALUES (1, '2024-01-01 00:00:00+00', -1.5, '[{"t": "x"}]', '01a2ac10-dcf1-7eff-82e7-02d9c35273b3', '2023-11-14 22:13:20+00', '2026-12-25 07:18:36.017+00', 'b74c44018eb8431dfb7da6b90215444d', NULL, 'c4ca4238a0b923820dcc509a6f75849b');
INSERT INTO public.people_scd VALUES (1, '2024-01-01 00:00:00+00', -1.5, '[{"t": "x"}]', '01a2ac10-dcf1-7eff-82e7-02d9c35273b3', '2023-11-14 22:13:20+00', '2026-12-25 07:18:36.017+00', 'b74c44018eb8431dfb7da6b90215444d', NULL, 'c4ca4238a0b923820dcc509a6f75849b', '01a2ac10dcf17eff82e702d9c35273b3', '2024-01-01 00:00:00+00', NULL, 1);
INSERT INTO public.people_tags VALUES ('b74c44018eb8431dfb7da6b90215444d', 'x', 0, '01a2ac10-dcf1-7eff-82e7-02d9c35273b3', '2023-11-14 22:13:20+00', '2026-12-25 07:18:36.017+00', 'cf432edebeb4fe9b0eede550ba65181d', NULL);
ALTER TABLE ONLY public._airbyte_layout
    ADD CONSTRAINT _airbyte_layout_pkey PRIMARY KEY (table_schema, table_name);
ALTER TABLE ONLY public._airbyte_layout
    ADD CONSTRAINT _airbyte_layout_table_schema_target_ordinal_key UNIQUE (table_schema, target, ordinal);
ALTER TABLE ONLY public._airbyte_state
    ADD CONSTRAINT _airbyte_state_pkey PRIMARY KEY (connection_name, target, stream_namespace, stream_name);
CREATE INDEX _airbyte_idx_0ffacc9a_people_scd ON public.people_scd USING btree (_airbyte_unique_key);
CREATE UNIQUE INDEX _airbyte_idx_4eb276f1_people ON public.people USING btree (_airbyte_unique_key);
CREATE INDEX _airbyte_idx_b3244981_people_tags ON public.people_tags USING btree (_airbyte_ab_id);
