use crate::prelude::*;

const BUILD: &str = r#"
apply plugin: 'java'
task hang { doLast { new ProcessBuilder('setsid', 'sleep', '1000').start(); file('begun').text = ''; Thread.sleep(1000000) } }
"#;

#[test]
fn a_project_builds_fails_and_is_cancelled_with_nothing_left() {
    in_namespace(|| {
        let host = equipped();
        // The real wrapper would download the Gradle that is installed here.
        let gradle = output_of("which", &["gradle"]);
        script(&host.project().join("gradlew"), &format!(r#"exec {} --offline -g "$HOME/gradle" "$@""#, gradle.trim()));
        host.write("settings.gradle", "rootProject.name = 'sample'");
        host.write("build.gradle", BUILD);
        host.write("src/main/java/A.java", "class A {}");
        let (mut mcp, task) =
            (host.trusting_mcp(), |task| json!({"projectPath": ".", "task": task, "run_in_background": true}));
        let mut run = |name| {
            let (job, mut text) = (mcp.value("adb_gradle", task(name))["jobId"].take(), String::new());
            while !text.contains("Built in") && !text.contains("Next:") {
                text += &mcp.call("adb_job_output", json!({"jobId": job})).text;
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
            text
        };
        assert_has!(run("jar"), "Built in", "BUILD SUCCESSFUL");
        assert!(host.project().join("build/libs/sample.jar").exists());
        host.write("src/main/java/A.java", "class A { oops }");
        assert_has!(run("jar"), "BUILD_FAILED", "A.java:1: error");

        let job = mcp.value("adb_gradle", task("hang"))["jobId"].take();
        while !host.project().join("begun").exists() {
            assert!(!mcp.ok("adb_job_output", json!({"jobId": job})).contains("Next:"));
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        // This namespace has no processes but ours.
        let left = || output_of("pgrep", &["-r", "R,S,D,T", "^(java|sleep)$"]).lines().count();
        assert!(left() >= 2);
        mcp.ok("adb_job_kill", json!({"jobId": job}));
        eventually("Gradle, its daemon and their child have gone", || left() == 0);
    });
}
