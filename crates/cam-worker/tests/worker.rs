//! Real children, which are this test's own program. It therefore runs without the usual harness.

use std::{
    env, fs,
    hint::black_box,
    io::{self, Read},
    path::Path,
    process::{self, Command, Stdio},
    thread,
    time::Duration,
};

use cam_worker::{Allocator, Failure, Limits, Priority, SUBCOMMAND, Worker};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const LIMITS: Limits = Limits {
    time: Duration::from_secs(60),
    memory: 50_000_000,
};

fn main() {
    match env::args().nth(1).as_deref() {
        Some(SUBCOMMAND) => cam_worker::serve(perform),
        Some("list-variables") => return print!("{}", ask(&worker(), "variables").unwrap()),
        Some("delete-self") => return delete_own_program_and_ask(),
        Some("die-during-job") => return die_during_a_job(),
        _ => {}
    }
    one_child_does_job_after_job();
    a_bad_job_costs_only_itself();
    a_child_inherits_no_credentials();
    if cfg!(target_os = "linux") {
        an_idle_child_ends();
        a_busy_child_dies_with_its_parent();
        a_child_starts_after_its_program_has_gone();
        a_background_child_has_the_lowest_priority();
    }
}

fn perform(job: String, input: Vec<u8>) -> (String, Vec<u8>) {
    let answer = match job.as_str() {
        "id" => process::id().to_string(),
        "variables" => format!("{:?}", env::vars().collect::<Vec<_>>()),
        "status" => fs::read_to_string("/proc/self/stat").unwrap(),
        "allocate" => black_box(vec![1_u8; 60_000_000]).len().to_string(),
        "hang" => loop {
            thread::park();
        },
        _ => process::abort(),
    };
    (answer, input)
}

fn worker() -> Worker {
    Worker::new("test", Priority::Normal, Duration::from_secs(60))
}

fn ask(worker: &Worker, job: &str) -> Result<String, Failure> {
    Ok(worker.run(&job, io::empty(), 0, LIMITS)?.0)
}

fn run_as_parent(program: &Path, role: &str) -> String {
    let mut command = Command::new(program);
    command.arg(role).env("OPENAI_API_KEY", "made-up");
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn wait_for_end(id: &str) {
    for _ in 0..3000 {
        // An orphan may stay a zombie where nothing reaps it.
        match fs::read_to_string(format!("/proc/{id}/stat")) {
            Ok(status) if !status.contains(") Z ") => thread::sleep(Duration::from_millis(20)),
            _ => return,
        }
    }
    panic!("the child {id} is still running");
}

fn one_child_does_job_after_job() {
    let worker = worker();
    let first = ask(&worker, "id").unwrap();
    // Together these pass the memory limit, which is about what is held at once.
    for _ in 0..3 {
        let input = io::repeat(b'\n').take(20_000_000);
        let (id, output): (String, _) = worker.run(&"id", input, 20_000_000, LIMITS).unwrap();
        assert_eq!(id, first);
        assert!(output == vec![b'\n'; 20_000_000]);
    }
}

fn a_bad_job_costs_only_itself() {
    let worker = worker();
    assert!(matches!(ask(&worker, "crash"), Err(Failure::Crashed)));
    let outcome = ask(&worker, "allocate");
    assert!(matches!(outcome, Err(Failure::OutOfMemory(_))));
    let brief = Limits {
        time: Duration::from_millis(50),
        ..LIMITS
    };
    let outcome = worker.run::<String>(&"hang", io::empty(), 0, brief);
    assert!(matches!(outcome, Err(Failure::TooSlow(_))));
    let outcome = worker.run::<String>(&"id", io::empty(), 1, LIMITS);
    assert!(matches!(outcome, Err(Failure::Input(_))));
    assert!(ask(&worker, "id").is_ok());
}

fn a_child_inherits_no_credentials() {
    let variables = run_as_parent(&env::current_exe().unwrap(), "list-variables");
    assert!(variables.starts_with('[') && !variables.contains("made-up"));
}

fn an_idle_child_ends() {
    let worker = Worker::new("test", Priority::Normal, Duration::from_millis(20));
    for _ in 0..2 {
        wait_for_end(&ask(&worker, "id").unwrap());
    }
}

fn a_busy_child_dies_with_its_parent() {
    let id = run_as_parent(&env::current_exe().unwrap(), "die-during-job");
    assert!(id.parse::<u32>().is_ok());
    wait_for_end(&id);
}

fn die_during_a_job() {
    let worker = worker();
    print!("{}", ask(&worker, "id").unwrap());
    thread::spawn(move || ask(&worker, "hang"));
    thread::sleep(Duration::from_millis(100));
}

fn a_child_starts_after_its_program_has_gone() {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("replaced-worker");
    fs::copy(env::current_exe().unwrap(), &copy).unwrap();
    assert!(run_as_parent(&copy, "delete-self").parse::<u32>().is_ok());
}

fn delete_own_program_and_ask() {
    fs::remove_file(env::current_exe().unwrap()).unwrap();
    print!("{}", ask(&worker(), "id").unwrap());
}

fn a_background_child_has_the_lowest_priority() {
    const NICENESS_FIELD: usize = 18;
    let worker = Worker::new("test", Priority::Low, Duration::ZERO);
    let status = ask(&worker, "status").unwrap();
    assert_eq!(status.split(' ').nth(NICENESS_FIELD), Some("19"));
}
