culvert_library(load
  SOURCES
    database_destination.cpp
    dialect.cpp
    finalizer.cpp
    ledger.cpp
    load_run.cpp
    merge_sql.cpp
    migrator.cpp
    mismatches.cpp
    run_state.cpp
    session.cpp
    stager.cpp
    stream_plan.cpp
    user_objects.cpp
    writer_thread.cpp
  PUBLIC culvert::normalize culvert::sdk Threads::Threads)
